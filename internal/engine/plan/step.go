package plan

import (
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/release"
)

// Action is what happens to one object.
type Action string

// The actions, as reports spell them.
const (
	Create Action = "create"
	Update Action = "update"
	// Replace deletes the object and creates it again.
	Replace Action = "replace"
	// None is for an object that is as it should be.
	None   Action = "none"
	Delete Action = "delete"
	// Keep leaves an object as it is, though the package dropped it or a rollback would change it. It stays in the inventory.
	Keep Action = "keep"
	// Disown is for an object that the package dropped, and that is not the release's to delete. It leaves the inventory.
	Disown Action = "disown"
	// Move is for an object that the package dropped, and that another release receives. It stays on record until then.
	Move Action = "move"
)

// Step is what becomes of one object. Its Package view is the manifest to apply.
type Step struct {
	Action Action
	Ref    object.Ref
	drift.Views
	// Reason says why an object is kept, disowned or left as it is.
	Reason string
	// Shared marks a CRD from crds/, which belongs to no release.
	Shared bool
	// Adopts marks an object that is taken over from another owner, or from none.
	Adopts bool
	// From names the release of the same stack that such an object moves here from, if there is one.
	From string
	// DeletesPVCs allows a StatefulSet's retention policy to delete its PVCs with it.
	// Without it, the PVCs are detached from the StatefulSet before that is deleted.
	DeletesPVCs bool
	// Restores marks a step of an undo that puts an object back. Its State view is the snapshot from before the run.
	Restores bool
	// ListedOnly marks a PVC that a StatefulSet or a hook made. The step only tells the user
	// that the PVC stays: it is never written, and never enters the inventory.
	ListedOnly bool

	// entry is the inventory's entry for an object that the package dropped.
	entry release.InventoryEntry
	// leftBehind marks a PVC that this plan drops from the release without deleting it.
	leftBehind bool
	// hooksMayHaveEdited says, for a step that restores, that a hook's Job or Pod ran after the snapshot.
	hooksMayHaveEdited bool
}

// withAction returns a copy with another action.
func (s *Step) withAction(action Action, reason string) *Step {
	changed := *s
	changed.Action, changed.Reason = action, reason
	return &changed
}

// Own reports whether the step is for one of the objects that the release should have.
func (s *Step) Own() bool { return s.Package.Exists() && !s.Shared }

// Hook reports whether the step is for an object that a hook or a test has left in the cluster.
func (s *Step) Hook() bool { return s.entry.Hook }

// Writes reports whether the step applies a manifest.
func (s *Step) Writes() bool { return slices.Contains([]Action{Create, Update, Replace}, s.Action) }

// HoldsData reports whether deleting the object would destroy more than the object.
// That is so for a CRD, a Namespace, a PVC, and a PersistentVolume that a PVC has claimed.
func (s *Step) HoldsData() bool {
	if s.Ref.ID().HoldsData() {
		return true
	}
	return object.PersistentVolume.Is(s.Running) && s.Running.Get("spec", "claimRef") != nil
}

// Stateful reports whether the object is a PVC, or a StatefulSet that makes PVCs.
func (s *Step) Stateful() bool {
	return object.PersistentVolumeClaim.Is(s.Running) || !s.Running.Get("spec", "volumeClaimTemplates").IsZero()
}

// Replaceable reports whether hull may delete the object in order to create it again.
func (s *Step) Replaceable() bool {
	if s.From != "" && object.PersistentVolume.Is(s.Running) { // Even with no PVC, its storage may hold the giver's data.
		return false
	}
	markedKeep := s.Running.HasKeepPolicy() || s.Package.HasKeepPolicy()
	return !s.HoldsData() && !markedKeep
}

// contains reports whether deleting the step's object deletes inner's too.
func (s *Step) contains(inner *Step) bool {
	switch {
	case object.Namespace.Is(s.Running):
		return inner.Ref.Namespace == s.Ref.Name
	case object.CRD.Is(s.Running):
		return inner.Ref.ID().GroupKind == object.Defines(s.Running)
	}
	return false
}

// leaves reports whether the object lives on outside the release.
func (s *Step) leaves() bool { return s.Action == Disown || s.Action == Move }
