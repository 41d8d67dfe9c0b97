package applied

import (
	"cmp"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/release/installers"
)

// ownerOf returns the Argo CD Application or Flux Kustomization that applied an object, kubectl, or the zero Owner.
//
// A label alone proves nothing, since charts set some, and operators copy an object's metadata to those that they make
// for it. So the tool must also be among the field managers.
func ownerOf(o object.Object) object.Owner {
	if app, tracked := trackedBy(o); tracked {
		return app
	}
	kustomization := o.Label("kustomize.toolkit.fluxcd.io/name")
	switch {
	case kustomization != "" && syncedBy(o, object.Flux):
		return object.Owner{Tool: object.Flux, Namespace: o.Label("kustomize.toolkit.fluxcd.io/namespace"), Name: kustomization}
	case syncedBy(o, object.ArgoCD):
		return argoApplication(cmp.Or(o.Label("argocd.argoproj.io/instance"), o.Label("app.kubernetes.io/instance")))
	case appliedByKubectl(o):
		return object.Owner{Tool: object.Kubectl, Namespace: o.Namespace(), Name: object.Kubectl.Name}
	}
	return object.Owner{}
}

// syncedBy reports whether Argo CD, or Flux, has ever applied an object.
func syncedBy(o object.Object, tool object.Tool) bool {
	return slices.ContainsFunc(managed.Writers(o), func(e managed.Entry) bool { return managed.GitOpsTool(e) == tool })
}

// lastInstaller returns the installer that wrote an object last, and when. The tool is zero if none has.
func lastInstaller(o object.Object) (last object.Tool, when string) {
	managers := managed.Managers(o)
	for _, tool := range slices.Backward(installers.Tools()) {
		if wrote := managed.LastWrite(o, tool); slices.ContainsFunc(managers, tool.Manages) && wrote >= when {
			last, when = tool, wrote
		}
	}
	return last, when
}

// appliedByKubectl looks for the traces of a client-side apply, and of a server-side one.
func appliedByKubectl(o object.Object) bool {
	if lastApplied(o).Exists() {
		return true
	}
	return slices.ContainsFunc(managed.Writers(o), func(e managed.Entry) bool {
		return e.Manager == object.Kubectl.Name && e.Operation == managed.Apply
	})
}

// trackedBy reads Argo CD's tracking annotation, APP:GROUP/KIND:NAMESPACE/NAME. One that names another object is a copy,
// which Argo CD ignores too. See "Non self-referencing annotations" in
// https://github.com/argoproj/argo-cd/blob/396bf2b1763fc10c3fc84c81ff522f8f7c7de8c2/docs/user-guide/resource_tracking.md
func trackedBy(o object.Object) (app object.Owner, tracked bool) {
	appName, rest, _ := strings.Cut(o.Annotation("argocd.argoproj.io/tracking-id"), ":")
	place, sameKind := strings.CutPrefix(rest, o.ID().Group+"/"+o.Kind()+":")
	namespace, name, _ := strings.Cut(place, "/")
	if !sameKind || name != o.Name() {
		return object.Owner{}, false
	}
	// For a cluster-scoped object, the annotation has the namespace of the Application's destination.
	return argoApplication(appName), namespace == o.Namespace() || o.Namespace() == ""
}

// argoApplication reads NAME or, for an Application outside Argo CD's own namespace, NAMESPACE_NAME.
func argoApplication(text string) object.Owner {
	if namespace, name, found := strings.Cut(text, "_"); found {
		return object.Owner{Tool: object.ArgoCD, Namespace: namespace, Name: name}
	}
	return object.Owner{Tool: object.ArgoCD, Name: text}
}
