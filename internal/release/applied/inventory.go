package applied

import (
	"maps"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Inventory is what an Argo CD Application or a Flux Kustomization says of its objects.
type Inventory struct {
	object.Owner
	// TrackedAs is the owner as its objects name it.
	TrackedAs object.Owner
	// Items is empty if it deploys to another cluster.
	Items map[object.ID]Item
	// Broken says that the tool cannot compare with git, so that Items lacks the objects that do not exist, and all verdicts.
	Broken bool
	// IgnoreRules is the Application or the Kustomization, cut down to the fields that it is told to ignore.
	IgnoreRules object.Object
}

// Item is an object that is in git, or was. The tool may never have applied it.
type Item struct {
	object.Ref
	// Synced says that a sync is known to have applied the object.
	Synced bool
	// MustExist says that the object is missing if it does not exist.
	MustExist bool
	// LeftGit says that the object is no longer in git, and has not been pruned.
	LeftGit bool
	// Verdict says that the tool sees the object differ from git, or is empty. IfAbsent is for an object that does not exist.
	Verdict, IfAbsent string
	// Pending says that the next sync may be all that is lacking.
	Pending bool
}

// wasReplaced reports whether an object that has no trace of the tool is a stand-in for the one that a sync applied.
func (item Item) wasReplaced() bool { return item.Synced && item.Verdict != "" }

// HasInventory reports whether InventoryOf reads the objects of a kind.
func HasInventory(kind object.GroupKind) bool {
	return kind == object.ArgoApplication || kind == object.FluxKustomization
}

// InventoryOf reads an Application or a Kustomization.
func InventoryOf(o object.Object) Inventory {
	if object.FluxKustomization.Is(o) {
		return fluxInventory(o)
	}
	return argoInventory(o)
}

// newInventory returns one with no items. rulesKey is the key of its spec that holds the fields to ignore.
func newInventory(tool object.Tool, o object.Object, rulesKey string) Inventory {
	owner := object.Owner{Tool: tool, Namespace: o.Namespace(), Name: o.Name()}
	return Inventory{
		Owner: owner, TrackedAs: owner, Items: map[object.ID]Item{},
		IgnoreRules: o.Ref().Object().Set(o.Get("spec", rulesKey), "spec", rulesKey),
	}
}

// Equal reports whether two inventories say the same.
func (v Inventory) Equal(other Inventory) bool {
	sameOwner := v.Owner == other.Owner && v.TrackedAs == other.TrackedAs
	if !sameOwner || v.Broken != other.Broken {
		return false
	}
	return maps.Equal(v.Items, other.Items) && document.Equal(v.IgnoreRules.Node, other.IgnoreRules.Node)
}

func apiVersion(group, version string) string {
	if group == "" {
		return version
	}
	return group + "/" + version
}
