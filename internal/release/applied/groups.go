package applied

import (
	"cmp"
	"maps"
	"slices"

	fluxobject "github.com/fluxcd/cli-utils/pkg/object"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Group is the objects that one tool applies together.
type Group struct {
	object.Owner
	Refs []object.Ref
}

// The kinds whose objects list what they have applied.
var (
	argoApplications   = object.GroupKind{Group: "argoproj.io", Kind: "Application"}
	fluxKustomizations = object.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
)

// HasInventory reports whether Inventory reads the objects of a kind.
func HasInventory(kind object.GroupKind) bool {
	return kind == argoApplications || kind == fluxKustomizations
}

// Inventory returns what an Application or a Kustomization says it has applied to this cluster.
func Inventory(o object.Object) Group {
	if fluxKustomizations.Is(o) {
		return fluxInventory(o)
	}
	group := Group{Owner: object.Owner{Tool: object.ArgoCD, Namespace: o.Namespace(), Name: o.Name()}}
	destination := o.Get("spec", "destination")
	elsewhere := cmp.Or(destination.GetText("server"), destination.GetText("name"))
	if !slices.Contains([]string{"", "https://kubernetes.default.svc", "in-cluster"}, elsewhere) {
		return group
	}
	for _, r := range o.Get("status", "resources").Elements() {
		if !r.Get("hook").IsTrue() && !r.Get("requiresPruning").IsTrue() {
			group.Refs = append(group.Refs, refOf(r.GetText("group"), r.GetText("version"), r.GetText("kind"), r))
		}
	}
	return group
}

func fluxInventory(o object.Object) Group {
	group := Group{Owner: object.Owner{Tool: object.Flux, Namespace: o.Namespace(), Name: o.Name()}}
	if o.Get("spec", "kubeConfig") != nil {
		return group
	}
	for _, entry := range o.Get("status", "inventory", "entries").Elements() {
		if id, err := fluxobject.ParseObjMetadata(entry.GetText("id")); err == nil {
			place := document.NewMap().With("namespace", document.NewString(id.Namespace)).With("name", document.NewString(id.Name))
			group.Refs = append(group.Refs, refOf(id.GroupKind.Group, entry.GetText("v"), id.GroupKind.Kind, place))
		}
	}
	return group
}

func refOf(group, version, kind string, place *document.Node) object.Ref {
	if group != "" {
		version = group + "/" + version
	}
	return object.Ref{APIVersion: version, Kind: kind, Namespace: place.GetText("namespace"), Name: place.GetText("name")}
}

// Sort deals the objects out to their groups, and returns those of none apart. An inventory
// adds what it lists, be that absent. An object for which skip holds is left out.
func Sort(seen []Seen, inventories []Group, skip func(object.ID) bool) (groups []Group, unmanaged []Seen) {
	byID := map[object.ID]Seen{}
	for _, s := range seen {
		byID[s.ID()] = s
	}
	// An object names its Application without the namespace. The Application tells that or, failing it, the first member.
	namespaceOf := map[object.Owner]string{}
	for _, inventory := range inventories {
		namespaceOf[object.Owner{Tool: inventory.Tool, Name: inventory.Name}] = inventory.Namespace
		for _, ref := range inventory.Refs {
			byID[ref.ID()] = Seen{Ref: cmp.Or(byID[ref.ID()].Ref, ref), Owner: inventory.Owner}
		}
	}
	members := slices.SortedFunc(maps.Values(byID), func(a, b Seen) int { return a.ID().Compare(b.ID()) })
	members = slices.DeleteFunc(members, func(s Seen) bool { return skip(s.ID()) })
	for _, s := range members {
		namespaceOf[s.Owner] = cmp.Or(s.Owner.Namespace, namespaceOf[s.Owner], s.Namespace)
	}

	refs := map[object.Owner][]object.Ref{}
	for _, s := range members {
		if owner := s.Owner; owner.Name != "" {
			owner.Namespace = namespaceOf[owner]
			refs[owner] = append(refs[owner], s.Ref)
		} else if owner.Tool.Name == "" { // Otherwise it is one of Argo CD's own objects.
			unmanaged = append(unmanaged, s)
		}
	}
	for owner, refs := range refs {
		groups = append(groups, Group{owner, refs})
	}
	slices.SortFunc(groups, func(a, b Group) int { return a.Compare(b.Owner) })
	return groups, unmanaged
}
