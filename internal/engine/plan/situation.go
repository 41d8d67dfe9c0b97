package plan

import (
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/release"
)

// Situation is everything that a plan is decided from.
type Situation struct {
	Owner  object.Owner
	Action release.Action
	// Objects and CRDs are what should exist. Hooks are the objects of the package's hooks and tests.
	Objects, CRDs, Hooks []object.Object
	// Inventory is the inventory: every object that may be the release's.
	Inventory []release.InventoryEntry
	// Views has the recorded and the running form of each object above, and of each PVC that a Secret is kept for.
	Views map[object.ID]drift.Views
	// DroppedStatefulSets are the StatefulSets in the inventory that the package dropped.
	DroppedStatefulSets []DroppedStatefulSet
	// HookPVCs are the PVCs of the hooks that the package dropped.
	HookPVCs []object.Object

	// Chart says that the package is a Helm chart, and Downgrade that it is older than the deployed one.
	Chart, Downgrade bool
	// Rewrite applies every object, even one that looks unchanged. A run that broke off may
	// have added a field that is in no manifest, and no comparison would find that field.
	Rewrite bool
	// TakeOwnership takes over objects that are not the release's.
	TakeOwnership bool
	// Handover has the objects that move between this release and others of its stack.
	Handover Handover
	// Outdated says that Argo CD or Flux has taken the application over.
	Outdated bool
	// DeleteData deletes CRDs, Namespaces and PVCs like anything else.
	DeleteData bool
	// DropsRecord says that the release's record is deleted too, so the namespace that holds it need not stay.
	DropsRecord bool
	Drift       drift.Options
	// Target is the cluster that the commands offered in reasons must name.
	Target offer.Target

	// sameRevision says that the run makes no new revision.
	sameRevision bool
}

// Make decides what to do to each object. The error joins one for each object
// that cannot be applied, and the plan then covers the others.
func Make(s Situation) (Plan, error) {
	writes, err := s.planWrites()
	return s.protectData(append(writes, s.planRemovals()...)), err
}

// Repair is Make for a run that stays on the deployed revision, and so only puts back what has drifted.
func Repair(s Situation) (Plan, error) {
	s.sameRevision = true
	s.Rewrite = false
	return Make(s)
}
