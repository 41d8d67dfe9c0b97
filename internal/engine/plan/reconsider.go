package plan

import (
	"fmt"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube/managed"
)

// ReasonToSpare decides again on an object that the step deletes, and that was written after the plan was made.
// It returns why the object must stay after all, or "" if what has changed makes no difference.
func (s *Step) ReasonToSpare(now object.Object) string {
	before := s.Running
	ownerBefore, _ := s.Owner()
	owner, marked := drift.Views{State: s.State, Running: now}.Owner()
	toolBefore, syncedBefore := managed.LastSync(before)
	tool, synced := managed.LastSync(now)
	claim := now.Get("spec", "claimRef")
	switch {
	case marked && owner != ownerBefore:
		return "it now belongs to " + owner.String()
	case tool.Name != "" && (tool != toolBefore || synced != syncedBefore):
		return tool.Title + " has since applied it"
	case now.Kept() && !before.Kept():
		return keptByPolicy
	case object.PersistentVolume.Is(now) && claim != nil && !document.Equal(claim.Get("uid"), before.Get("spec", "claimRef", "uid")):
		return "a claim has since been bound to it"
	}
	return ""
}

// Needed returns the deletions that must not go ahead once an object has been spared, each with its reason:
// those of its Namespace, its CRD and its volume.
func (p Plan) Needed(spared *Step) map[object.ID]string {
	reasons := map[object.ID]string{}
	for _, step := range p.Only(Delete) {
		if step.contains(spared) || object.PersistentVolume.Is(step.Running) && step.MustOutlive(spared) {
			reasons[step.Ref.ID()] = fmt.Sprintf("%s stays, and needs it", spared.Ref)
		}
	}
	return reasons
}

// contains reports whether deleting the step's object deletes another's too.
func (s *Step) contains(inner *Step) bool {
	switch {
	case object.Namespace.Is(s.Running):
		return inner.Ref.Namespace == s.Ref.Name
	case object.CRD.Is(s.Running):
		return inner.Ref.ID().GroupKind == object.Defines(s.Running)
	}
	return false
}
