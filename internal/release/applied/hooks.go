package applied

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
)

// isArgoHook reports whether Argo CD has applied an object as a hook, which it takes Helm's hooks for too:
// https://github.com/argoproj/argo-cd/blob/v3.4.3/gitops-engine/pkg/sync/hook/hook.go
//
// The annotation must be Argo CD's own, or an edit could hide itself.
func isArgoHook(o object.Object) bool {
	for key, noHook := range map[string]string{"argocd.argoproj.io/hook": "Skip", "helm.sh/hook": "crd-install"} {
		if value := o.Annotation(key); value == "" || value == noHook {
			continue
		}
		if managed.AnyOwns(managed.By(o, object.ArgoCD), fieldpath.MakePathOrDie("metadata", "annotations", key)) {
			return true
		}
	}
	return false
}

// withoutHookFinalizer takes out the finalizer that Argo CD adds to a hook's manifest, and removes from the object when
// the hook has run. Nobody would remove it a second time, so an object that got it back could never be deleted.
func withoutHookFinalizer(state object.Object) object.Object {
	isHookFinalizer := func(n *document.Node) bool { return n.Text == "argocd.argoproj.io/hook-finalizer" }
	finalizers := state.Get("metadata", "finalizers").Elements()
	if !slices.ContainsFunc(finalizers, isHookFinalizer) {
		return state
	}
	if len(finalizers) == 1 {
		return state.Set(nil, "metadata", "finalizers")
	}
	return state.Set(document.NewList(slices.DeleteFunc(slices.Clone(finalizers), isHookFinalizer)...), "metadata", "finalizers")
}
