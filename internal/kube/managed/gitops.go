package managed

import (
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Argo CD applies as argocd-controller. These are its other field managers.
const (
	// ArgoController syncs with Replace=true, reconciles the rules of roles before their apply, and writes each Application's status.
	ArgoController = "argocd-application-controller"
	// ArgoServer writes for a person at Argo CD's page or CLI.
	ArgoServer = "argocd-server"
)

// GitOpsTool returns Argo CD or Flux if an entry is that tool's apply of a manifest, and otherwise the zero Tool.
func GitOpsTool(e Entry) object.Tool {
	switch {
	case e.Subresource != "":
	case e.IsBy(object.ArgoCD):
		return object.ArgoCD
	// Flux always applies server-side. An update under its name only adds the finalizer of a Kustomization.
	case e.Manager == "kustomize-controller" && e.Operation == Apply:
		return object.Flux
	}
	return object.Tool{}
}

// tracks reports whether some fields include the annotation or a label by which Argo CD tracks what it syncs.
// An Application has no status subresource, so only that tells its sync with Replace=true from the writes to its status.
func tracks(fields *document.Node) bool {
	metadata := fields.Get("f:metadata")
	return metadata.Get("f:annotations", "f:argocd.argoproj.io/tracking-id") != nil || metadata.Get("f:labels") != nil
}

// LastSync returns which of Argo CD and Flux last applied an object, and when. The tool is zero if neither has.
func LastSync(o object.Object) (tool object.Tool, when string) {
	for _, e := range Writers(o) {
		if by := GitOpsTool(e); by.Name != "" && e.Time >= when {
			tool, when = by, e.Time
		}
	}
	return tool, when
}
