package drift

import (
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
)

// What a person does at Argo CD's page or CLI is a hand edit. This file has the writes of Argo CD that are none.

var argoRollout = object.GroupKind{Group: "argoproj.io", Kind: "Rollout"}

// isArgoRequest reports whether a field only asks Argo CD to sync or refresh an Application, or a Rollout to restart.
func (e *Examination) isArgoRequest(path diff.Path) bool {
	if path.Is("spec", "restartAt") {
		return argoRollout.Is(e.state)
	}
	isAnnotation := func(name string) bool { return path.Is("metadata", "annotations", "argocd.argoproj.io/"+name) }
	asks := path.HasPrefix("operation") || slices.ContainsFunc([]string{"refresh", "hydrate", "deletion-approved"}, isAnnotation)
	return asks && object.ArgoApplication.Is(e.state)
}

// isArgoSetUp reports whether an entry is the keys and the password that Argo CD's server generates when it first starts.
// See InitializeSettings in https://github.com/argoproj/argo-cd/blob/v3.4.3/util/settings/settings.go
func (e *Examination) isArgoSetUp(entry managed.Entry) bool {
	isItsSecret := object.Secret.Is(e.Running) && e.Running.Name() == "argocd-secret"
	return isItsSecret && entry.Manager == managed.ArgoServer
}

// sameToArgoCD reports whether a change only drops an empty value from an Application's spec, or adds one. A sync does both,
// and so does NormalizeApplicationSpec: https://github.com/argoproj/argo-cd/blob/v3.4.3/util/argo/argo.go#L1008
func (e *Examination) sameToArgoCD(c diff.Change) bool {
	if !c.Path.HasPrefix("spec") || !object.ArgoApplication.Is(e.state) {
		return false
	}
	isHelmValue := slices.ContainsFunc(c.Path, func(step diff.Step) bool { return step.Key == "valuesObject" })
	if isHelmValue || c.Path.Last().IsItem {
		return false
	}
	return unsetToArgoCD(c.Path.Last().Key, c.Old) && unsetToArgoCD(c.Path.Last().Key, c.New)
}

// unsetToArgoCD reports whether a field of an Application means the same as none.
func unsetToArgoCD(key string, value *document.Node) bool {
	switch {
	case !isSet(value):
		return true
	// automated: {} turns automatic sync on, enabled: false pauses it, and a limit of 0 keeps no history.
	case key == "automated", key == "enabled", key == "revisionHistoryLimit":
		return false
	case key == "valuesObject", !value.Is(document.Map):
		return value.IsZero()
	}
	return !slices.ContainsFunc(value.Fields, func(f document.Field) bool { return !unsetToArgoCD(f.Key, f.Value) })
}
