package applied

import (
	"slices"

	fluxobject "github.com/fluxcd/cli-utils/pkg/object"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// fluxInventory reads a Kustomization's inventory. That also lists the manifests which Flux skips, and does not mark them:
// https://github.com/fluxcd/kustomize-controller/blob/v1.9.4/internal/inventory/inventory.go
//
// While Flux is at work, it puts a deleted object back on its next run. So what stays absent is one that it skips,
// and an absent object counts as missing only if Flux is suspended or failing.
func fluxInventory(kustomization object.Object) Inventory {
	inventory := newInventory(object.Flux, kustomization, "ignore")
	if kustomization.Get("spec", "kubeConfig") != nil {
		return inventory
	}
	item := Item{
		MustExist: !isAtWork(kustomization),
		IfAbsent:  "Flux lists it, and it does not exist: it was deleted since Flux last ran, or has ssa: Ignore",
	}
	for _, entry := range kustomization.Get("status", "inventory", "entries").Elements() {
		id, err := fluxobject.ParseObjMetadata(entry.GetText("id"))
		if err != nil {
			continue
		}
		item.Ref = object.Ref{
			APIVersion: apiVersion(id.GroupKind.Group, entry.GetText("v")), Kind: id.GroupKind.Kind, Namespace: id.Namespace, Name: id.Name,
		}
		inventory.Items[item.ID()] = item
	}
	return inventory
}

// isAtWork reports whether a Kustomization is neither suspended nor failing. Ready is Unknown during each run.
func isAtWork(kustomization object.Object) bool {
	if kustomization.Get("spec", "suspend").IsTrue() {
		return false
	}
	return slices.ContainsFunc(kustomization.Get("status", "conditions").Elements(), func(condition *document.Node) bool {
		return condition.GetText("type") == "Ready" && condition.GetText("status") != "False"
	})
}
