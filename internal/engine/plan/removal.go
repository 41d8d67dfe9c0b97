package plan

import (
	"errors"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

const keptByPolicy = "its resource policy is keep"

// planRemovals returns a step for each object of the inventory that the package dropped, and that may still exist.
func (s Situation) planRemovals() Plan {
	// An object that has become a hook's is still wanted, though it gets no step.
	wanted := object.Index(slices.Concat(s.CRDs, s.Objects, s.Hooks))
	var steps Plan
	for _, entry := range s.Inventory {
		views := s.Views[entry.ID()]
		// An object that is leaving may be absent only because its receiver is replacing it.
		_, leaves := s.Handover.Leaving[entry.ID()]
		isGone := !mayExist(views) && !leaves
		if wanted[entry.ID()].Exists() || isGone {
			continue
		}
		step := &Step{Ref: entry.Ref, Views: views, DeletesPVCs: s.DeleteData, entry: entry}
		step.Action, step.Reason = s.decideRemoval(views, entry)
		step.entry.KeptFor = s.withoutGonePVCs(entry.KeptFor)
		steps = append(steps, step)
	}
	return steps
}

// mayExist is false only for an object that is known to be gone.
func mayExist(v drift.Views) bool { return v.Running.Exists() || v.Unreadable != nil }

// decideRemoval has one case for each reason not to delete an object. The first that applies is the one that the user sees.
func (s Situation) decideRemoval(v drift.Views, entry release.InventoryEntry) (Action, string) {
	owner, marked := v.Owner()
	outside, confined := errors.AsType[*kube.OutsideError](v.Unreadable)
	isHookSecret := entry.Hook && object.Secret.Is(v.Running)
	holdsRecord := object.Namespace.Is(v.Running) && entry.Name == s.Owner.Namespace
	departure, leaves := s.Handover.Leaving[entry.ID()]
	switch {
	case leaves: // Whatever its marks say: a receiver that has written them may still be undone.
		return Move, departure.reason()
	case confined:
		return Disown, outside.Error()
	case v.Unreadable != nil:
		return Keep, "it cannot be read: " + v.Unreadable.Error()
	case v.Synced():
		return Disown, drift.Applier(v.SyncedBy) + " has since applied it"
	case marked && owner != s.Owner:
		return Disown, "it now belongs to " + owner.String()
	case !marked && v.Running.UID() != v.Accepted.UID():
		return Disown, "someone else created it"
	case entry.Borrowed:
		return Disown, "it was there before the release"
	case s.Outdated && isHookSecret:
		return Keep, "a hook made it, and the application that Argo CD or Flux now runs may need it"
	case s.markedKeep(v):
		return Keep, keptByPolicy
	case entry.ID().HoldsData() && !s.DeleteData:
		if s.Action == release.Reconcile { // It has no such flag.
			return Keep, "it may hold data"
		}
		return Keep, "it may hold data, and --delete-data was not given"
	case holdsRecord && !s.DropsRecord:
		return Keep, "it holds the release's record"
	}
	if workload, found := s.stayingWorkload(); found {
		return Keep, workload.String() + " has not moved yet, and may need it"
	}
	return Delete, ""
}

// markedKeep reports whether the object's resource policy forbids deleting it.
//
// An uninstall follows Helm, which leaves every object that has the annotation, whatever its value:
// https://github.com/helm/helm/blob/v4.3.2/pkg/action/resource_policy.go
func (s Situation) markedKeep(v drift.Views) bool {
	if v.Running.HasKeepPolicy() || v.State.HasKeepPolicy() {
		return true
	}
	return s.Action == release.Uninstall && v.State.Get("metadata", "annotations", object.HelmPolicy) != nil
}
