package drift

import (
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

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
	if !object.ArgoApplication.Is(e.state) {
		return false
	}
	isAnnotation := func(name string) bool { return path.Is("metadata", "annotations", "argocd.argoproj.io/"+name) }
	return path.HasPrefix("operation") || slices.ContainsFunc([]string{"refresh", "hydrate", "deletion-approved"}, isAnnotation)
}

// argoCredentials returns the keys, passwords and tokens among an entry's fields that Argo CD's server keeps in its own Secret.
// See InitializeSettings in https://github.com/argoproj/argo-cd/blob/v3.4.3/util/settings/settings.go
func (e *Examination) argoCredentials(entry managed.Entry) *fieldpath.Set {
	credentials := fieldpath.NewSet()
	isItsSecret := object.Secret.Is(e.Running) && e.Running.Name() == "argocd-secret"
	if !isItsSecret || entry.Manager != managed.ArgoServer {
		return credentials
	}
	for _, f := range e.Running.Get("data").Entries() {
		if prefix, _, _ := strings.Cut(f.Key, "."); slices.Contains([]string{"admin", "accounts", "server", "tls"}, prefix) {
			credentials.Insert(fieldpath.MakePathOrDie("data", f.Key))
		}
	}
	return credentials
}

// sameToArgoCD reports whether a change only drops an empty value from an Application's spec, or adds one. A sync does both,
// and so does NormalizeApplicationSpec: https://github.com/argoproj/argo-cd/blob/v3.4.3/util/argo/argo.go#L1008
func (e *Examination) sameToArgoCD(c diff.Change) bool {
	if !c.Path.HasPrefix("spec") || !object.ArgoApplication.Is(e.state) {
		return false
	}
	inFreeForm := slices.ContainsFunc(c.Path[:len(c.Path)-1], func(step diff.Step) bool { return isFreeForm(step.Key) })
	if inFreeForm || c.Path.Last().IsItem {
		return false
	}
	return unsetToArgoCD(c.Path.Last().Key, c.Old) && unsetToArgoCD(c.Path.Last().Key, c.New)
}

// meaningfulWhenEmpty are such fields of an Application. automated: {} turns automatic sync on, and enabled: false pauses it.
var meaningfulWhenEmpty = []string{"automated", "enabled", "revisionHistoryLimit", "plugin", "managedNamespaceMetadata"}

// isFreeForm reports whether a field of an Application holds the user's own keys.
func isFreeForm(key string) bool {
	return slices.Contains([]string{"valuesObject", "labels", "annotations", "commonLabels", "commonAnnotations"}, key)
}

// unsetToArgoCD reports whether a field of an Application means the same as none.
func unsetToArgoCD(key string, value *document.Node) bool {
	switch {
	case !isSet(value):
		return true
	case slices.Contains(meaningfulWhenEmpty, key):
		return false
	case isFreeForm(key), !value.Is(document.Map):
		return value.IsZero()
	}
	return !slices.ContainsFunc(value.Fields, func(f document.Field) bool { return !unsetToArgoCD(f.Key, f.Value) })
}
