package plan

import (
	"fmt"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube/managed"
)

// Minutes can pass between making a plan and its deletions. This file decides
// again on an object that someone has written in that time.

// ReasonToKeep compares an object that the step deletes with how it is now. It
// returns why the object must stay after all, or "" if it can still be deleted.
func (s *Step) ReasonToKeep(now object.Object) string {
	before := s.Running
	ownerBefore, _ := s.Owner()
	if owner, marked := (drift.Views{State: s.State, Running: now}).Owner(); marked && owner != ownerBefore {
		return "it now belongs to " + owner.String()
	}
	if tool, synced := syncedSince(before, now); synced {
		return tool.Title + " has since applied it"
	}
	if now.HasKeepPolicy() && !before.HasKeepPolicy() {
		return keptByPolicy
	}
	if boundSince(before, now) {
		return "a PVC has since been bound to it"
	}
	return ""
}

// syncedSince reports whether Argo CD or Flux has applied an object between two readings of it.
func syncedSince(before, now object.Object) (tool object.Tool, synced bool) {
	toolBefore, timeBefore := managed.LastSync(before)
	toolNow, timeNow := managed.LastSync(now)
	changed := toolNow != toolBefore || timeNow != timeBefore
	return toolNow, toolNow.Name != "" && changed
}

// boundSince reports whether the object is a PersistentVolume that got another PVC between two readings of it.
func boundSince(before, now object.Object) bool {
	pvc := now.Get("spec", "claimRef")
	if !object.PersistentVolume.Is(now) || pvc == nil {
		return false
	}
	return !document.Equal(pvc.Get("uid"), before.Get("spec", "claimRef", "uid"))
}

// NeededBy returns the deletions that must be called off because an object stays after all, each with
// its reason. They are those of its Namespace, of its CRD and, for a PVC, of its volume.
func (p Plan) NeededBy(staying *Step) map[object.ID]string {
	reasons := map[object.ID]string{}
	for _, step := range p.Only(Delete) {
		isItsVolume := object.PersistentVolume.Is(step.Running) && step.MustOutlive(staying)
		if isItsVolume || step.contains(staying) {
			reasons[step.Ref.ID()] = fmt.Sprintf("%s stays, and needs it", staying.Ref)
		}
	}
	return reasons
}
