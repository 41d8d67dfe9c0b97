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
	// Refs are its objects, and those that its inventory lists and that were not seen.
	Refs []object.Ref
	// Others are the objects that its inventory has a verdict on, but that are compared elsewhere.
	Others []object.Ref
	// Inventory is zero if the tool keeps none, or it could not be read.
	Inventory Inventory
}

// Equal reports whether two groups have the same objects, and the same is said of them.
func (g Group) Equal(other Group) bool {
	sameObjects := slices.Equal(g.Refs, other.Refs) && slices.Equal(g.Others, other.Others)
	return sameObjects && g.Inventory.Equal(other.Inventory)
}

// HasApplied reports whether the group's tool has applied one of its Refs. The running object is zero if there is none.
func (g Group) HasApplied(id object.ID, running object.Object) bool {
	item := g.Inventory.Items[id]
	if !running.Exists() {
		return item.MustExist
	}
	return ownerOf(running).Tool == g.Tool || item.wasReplaced()
}

// Sort puts each object of a namespace, or of the cluster for "", into its group, and returns those that no tool applied
// as unmanaged. It leaves out the objects that are in a release.
func Sort(seen []Seen, inventories []Inventory, namespace string, inRelease func(object.ID) bool) (groups []Group, unmanaged []Seen) {
	inScope := func(id object.ID) bool { return namespace == "" || id.Namespace == namespace }
	inventories = slices.SortedFunc(slices.Values(inventories), func(a, b Inventory) int { return a.Compare(b.Owner) })
	members := slices.DeleteFunc(withInventories(seen, inventories), func(s Seen) bool { return !inScope(s.ID()) || inRelease(s.ID()) })
	namespaces := namespacesOfOwners(members, inventories)
	byOwner := map[object.Owner]Group{}
	owners := map[object.ID]object.Owner{}
	for _, s := range members {
		switch {
		case s.Owner.Name != "":
			owner := s.Owner
			owner.Namespace = namespaces[s.Owner]
			byOwner[owner] = Group{Owner: owner, Refs: append(byOwner[owner].Refs, s.Ref)}
			owners[s.ID()] = owner
		case s.Owner.Tool.Name == "":
			unmanaged = append(unmanaged, s)
		default:
			// Argo CD wrote it, and no Application lists it. It is a Namespace that CreateNamespace has made.
		}
	}
	for _, inventory := range inventories {
		group := Group{Owner: inventory.Owner, Refs: byOwner[inventory.Owner].Refs, Inventory: inventory}
		for _, id := range slices.SortedFunc(maps.Keys(inventory.Items), object.ID.Compare) {
			elsewhere := inScope(id) && owners[id] != group.Owner
			if item := inventory.Items[id]; elsewhere && item.Verdict != "" {
				group.Others = append(group.Others, item.Ref)
			}
		}
		if len(group.Refs)+len(group.Others) > 0 {
			byOwner[group.Owner] = group
		}
	}
	return slices.SortedFunc(maps.Values(byOwner), func(a, b Group) int { return a.Compare(b.Owner) }), unmanaged
}

// withInventories returns the objects that were seen or are listed, in order.
func withInventories(seen []Seen, inventories []Inventory) []Seen {
	byID := map[object.ID]Seen{}
	for _, s := range seen {
		byID[s.ID()] = s
	}
	for _, inventory := range inventories {
		for id, item := range inventory.Items {
			s, known := byID[id]
			if !known {
				byID[id] = Seen{Ref: item.Ref, Owner: inventory.Owner}
			} else if inventory.owns(s) {
				byID[id] = Seen{Ref: s.Ref, Owner: inventory.Owner, Tracked: s.Tracked}
			}
		}
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b Seen) int { return a.ID().Compare(b.ID()) })
}

// owns reports whether an object that the inventory lists is its own. Anyone can list an object, also before a first sync.
func (v Inventory) owns(s Seen) bool {
	if s.Tracked || v.Tool == object.Flux {
		return s.Owner == v.TrackedAs
	}
	return s.Owner.Tool == v.Tool || v.Items[s.ID()].wasReplaced()
}

// namespacesOfOwners returns the namespace of each member's owner. Most objects name their Application without one.
// It then comes from the Application of that name or, if none could be read, from the group's first member.
func namespacesOfOwners(members []Seen, inventories []Inventory) map[object.Owner]string {
	namespaces := map[object.Owner]string{}
	for _, inventory := range inventories {
		namespaces[inventory.TrackedAs] = inventory.Namespace
	}
	for _, s := range members {
		namespaces[s.Owner] = cmp.Or(s.Owner.Namespace, namespaces[s.Owner], s.Namespace)
	}
	return namespaces
}
