package managed

import "hull.dev/hull/internal/data/object"

// GitOpsTool returns Argo CD or Flux if an entry is that tool's apply of a manifest to an object, and otherwise the zero Tool.
func GitOpsTool(e Entry, o object.Object) object.Tool {
	switch {
	case e.Subresource != "":
	case e.Manager == "argocd-controller":
		return object.ArgoCD
	// Argo CD uses this name for a sync with Replace=true. It also does for an Application's status, which has no subresource.
	case e.Manager == "argocd-application-controller" && o.Kind() != "Application":
		return object.ArgoCD
	// Flux always applies server-side. An update under its name only adds the finalizer of a Kustomization.
	case e.Manager == "kustomize-controller" && e.Operation == Apply:
		return object.Flux
	}
	return object.Tool{}
}

// LastSync returns which of Argo CD and Flux last applied an object, and when. The tool is zero if neither has.
func LastSync(o object.Object) (tool object.Tool, when string) {
	for _, e := range Writers(o) {
		if by := GitOpsTool(e, o); by.Name != "" && e.Time >= when {
			tool, when = by, e.Time
		}
	}
	return tool, when
}
