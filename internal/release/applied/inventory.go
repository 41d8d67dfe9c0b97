package applied

import (
	"cmp"
	"slices"

	fluxobject "github.com/fluxcd/cli-utils/pkg/object"

	"hull.dev/hull/internal/data/object"
)

// The kinds whose objects list what they have applied.
var (
	argoApplications   = object.GroupKind{Group: "argoproj.io", Kind: "Application"}
	fluxKustomizations = object.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
)

// HasInventory reports whether Inventory reads the objects of a kind.
func HasInventory(kind object.GroupKind) bool {
	return kind == argoApplications || kind == fluxKustomizations
}

// Inventory returns what an Application or a Kustomization says it has applied. One that deploys to another cluster has no Refs.
func Inventory(o object.Object) Group {
	if fluxKustomizations.Is(o) {
		return fluxInventory(o)
	}
	return argoInventory(o)
}

// thisCluster has the ways in which an Application's destination names the cluster that it is in.
var thisCluster = []string{"", "https://kubernetes.default.svc", "in-cluster"}

func argoInventory(app object.Object) Group {
	group := Group{Owner: object.Owner{Tool: object.ArgoCD, Namespace: app.Namespace(), Name: app.Name()}}
	destination := app.Get("spec", "destination")
	if !slices.Contains(thisCluster, cmp.Or(destination.GetText("server"), destination.GetText("name"))) {
		return group
	}
	for _, r := range app.Get("status", "resources").Elements() {
		if r.Get("hook").IsTrue() || r.Get("requiresPruning").IsTrue() {
			continue // These are not meant to stay.
		}
		group.Refs = append(group.Refs, object.Ref{
			APIVersion: apiVersion(r.GetText("group"), r.GetText("version")), Kind: r.GetText("kind"),
			Namespace: r.GetText("namespace"), Name: r.GetText("name"),
		})
	}
	return group
}

func fluxInventory(kustomization object.Object) Group {
	group := Group{Owner: object.Owner{Tool: object.Flux, Namespace: kustomization.Namespace(), Name: kustomization.Name()}}
	if kustomization.Get("spec", "kubeConfig") != nil {
		return group
	}
	for _, entry := range kustomization.Get("status", "inventory", "entries").Elements() {
		id, err := fluxobject.ParseObjMetadata(entry.GetText("id"))
		if err != nil {
			continue
		}
		group.Refs = append(group.Refs, object.Ref{
			APIVersion: apiVersion(id.GroupKind.Group, entry.GetText("v")), Kind: id.GroupKind.Kind, Namespace: id.Namespace, Name: id.Name,
		})
	}
	return group
}

func apiVersion(group, version string) string {
	if group == "" {
		return version
	}
	return group + "/" + version
}
