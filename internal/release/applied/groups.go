package applied

import (
	"cmp"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/object"
)

// Group is the objects that one tool applies together: those of an Application, of a Kustomization,
// or of kubectl in one namespace. Reports show it like a release, but it has no record and no revisions.
type Group struct {
	object.Owner
	Refs []object.Ref
}

// Sort puts each object into its group, and returns those that no tool applied as unmanaged. An object that an inventory
// lists is in that group, even if it does not exist. An object for which skip returns true is left out.
func Sort(seen []Seen, inventories []Group, skip func(object.ID) bool) (groups []Group, unmanaged []Seen) {
	members := slices.DeleteFunc(withInventories(seen, inventories), func(s Seen) bool { return skip(s.ID()) })
	namespaces := namespacesOfOwners(members, inventories)
	refs := map[object.Owner][]object.Ref{}
	for _, s := range members {
		switch {
		case s.Owner.Name != "":
			owner := s.Owner
			owner.Namespace = namespaces[s.Owner]
			refs[owner] = append(refs[owner], s.Ref)
		case s.Owner.Tool.Name == "":
			unmanaged = append(unmanaged, s)
		default:
			// Argo CD wrote it, but for no Application. It is one of Argo CD's own objects.
		}
	}
	for _, owner := range slices.SortedFunc(maps.Keys(refs), object.Owner.Compare) {
		groups = append(groups, Group{owner, refs[owner]})
	}
	return groups, unmanaged
}

// withInventories returns the objects that were seen or are listed, in order. An inventory overrules an object's own metadata.
func withInventories(seen []Seen, inventories []Group) []Seen {
	byID := map[object.ID]Seen{}
	for _, s := range seen {
		byID[s.ID()] = s
	}
	for _, inventory := range inventories {
		for _, ref := range inventory.Refs {
			byID[ref.ID()] = Seen{Ref: cmp.Or(byID[ref.ID()].Ref, ref), Owner: inventory.Owner}
		}
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b Seen) int { return a.ID().Compare(b.ID()) })
}

// namespacesOfOwners returns the namespace of each member's owner. Most objects name their Application without one.
// It then comes from the Application of that name or, if none could be read, from the group's first member.
func namespacesOfOwners(members []Seen, inventories []Group) map[object.Owner]string {
	namespaces := map[object.Owner]string{}
	for _, inventory := range inventories {
		namespaces[object.Owner{Tool: inventory.Tool, Name: inventory.Name}] = inventory.Namespace
	}
	for _, s := range members {
		namespaces[s.Owner] = cmp.Or(s.Owner.Namespace, namespaces[s.Owner], s.Namespace)
	}
	return namespaces
}
