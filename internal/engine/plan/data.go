package plan

import (
	"cmp"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/release"
)

// removal.go looks at one object at a time. This file then looks at the whole
// plan, and calls off the deletions that would take data with them.

// DroppedStatefulSet is a StatefulSet that the package dropped, with its PVCs.
// The StatefulSet's controller made those, so they are not in the inventory.
type DroppedStatefulSet struct {
	object.Object
	PVCs []object.Object
	// Unlisted says that the caller may not list PVCs, so there may be some that are not among PVCs.
	Unlisted bool
}

// hasPVCMarkedKeep reports whether one of the PVCs has the resource policy keep.
func (s DroppedStatefulSet) hasPVCMarkedKeep() bool {
	return slices.ContainsFunc(s.PVCs, object.Object.HasKeepPolicy)
}

// pvcs assumes the PVC of the first pod, if the real ones could not be listed.
func (s DroppedStatefulSet) pvcs() []object.Object {
	if !s.Unlisted {
		return s.PVCs
	}
	template := s.Get("spec", "volumeClaimTemplates").At(0).GetText("metadata", "name")
	return []object.Object{pvcRef(s.Namespace(), template+"-"+s.Name()+"-0").Object()}
}

func pvcRef(namespace, name string) object.Ref {
	return object.Ref{APIVersion: "v1", Kind: object.PersistentVolumeClaim.Kind, Namespace: namespace, Name: name}
}

// protectData returns the plan without the deletions that would harm data which stays.
// Each part depends on the result of the one before it.
func (s Situation) protectData(steps Plan) Plan {
	dropped := len(steps.Only(Delete, Keep, Disown, Move)) + len(s.DroppedStatefulSets) + len(s.HookPVCs)
	if dropped == 0 {
		return steps
	}

	// First decide which Namespaces and CRDs stay, since a PVC goes with its Namespace.
	steps = steps.mapSteps(func(step *Step) *Step { return s.protectContents(step, steps) })

	// Then find all the PVCs that stay, including those that are in no manifest.
	steps = append(steps, s.statefulSetPVCs(steps)...)
	for _, pvc := range s.HookPVCs {
		steps = append(steps, listOnly(pvc, "a hook that has left the package made it"))
	}
	steps = steps.mapSteps(func(step *Step) *Step { return s.markLeftBehind(step, steps) })
	staying := steps.Where(steps.keepsPVC)
	leftBehind := steps.pvcsLeftBehind()

	// Last, keep what those PVCs need.
	return steps.mapSteps(func(step *Step) *Step {
		switch {
		case step.DeletesPVCs && s.isSetWithMarkedPVC(step.Ref.ID()):
			return step.withoutDeletingPVCs()
		case step.Action != Delete && step.Action != Keep:
			return step
		case object.PersistentVolume.Is(step.Running) && step.Action == Delete:
			return s.protectVolume(step, staying, steps)
		case object.Secret.Is(step.Running) && !steps.deletesNamespaceOf(step.Ref):
			return s.protectSecret(step, leftBehind, steps)
		}
		return step
	})
}

// protectContents keeps a Namespace or a CRD if deleting it would delete an object that must stay.
func (s Situation) protectContents(step *Step, steps Plan) *Step {
	isNamespace := object.Namespace.Is(step.Running)
	hasContents := isNamespace || object.CRD.Is(step.Running)
	if step.Action != Delete || !hasContents {
		return step
	}
	for _, set := range s.DroppedStatefulSets {
		inside := isNamespace && set.Namespace() == step.Ref.Name
		if inside && set.hasPVCMarkedKeep() {
			return step.withAction(Keep, fmt.Sprintf("deleting it would delete the PVCs of %s", set.Ref()))
		}
	}
	for _, inner := range steps {
		if step.contains(inner) && s.mustStay(inner) {
			return step.withAction(Keep, fmt.Sprintf("deleting it would delete %s", inner.Ref))
		}
	}
	return step
}

// mustStay reports whether an object is still wanted, is marked keep, or is someone else's.
func (s Situation) mustStay(step *Step) bool {
	if step.Package.Exists() || s.markedKeep(step.Views) {
		return true
	}
	return step.leaves() && step.Running.Exists()
}

// statefulSetPVCs returns a step for each PVC that outlives its StatefulSet, and that has no step yet.
func (s Situation) statefulSetPVCs(steps Plan) Plan {
	var listed Plan
	for _, set := range s.DroppedStatefulSets {
		setStep := steps.Find(set.ID())
		setIsDeleted := setStep == nil || setStep.Action == Delete
		setIsDisowned := setStep != nil && setStep.leaves()
		// With whenDeleted: Delete, the StatefulSet owns its PVCs, and the garbage collector deletes them with it.
		mayDeletePVCs := s.DeleteData && !set.hasPVCMarkedKeep()
		deletesOwnedPVCs := setIsDeleted && mayDeletePVCs

		for _, pvc := range set.pvcs() {
			if deletesOwnedPVCs && pvc.OwnedBy(set.Object) {
				continue
			}
			if !steps.leavesPVC(pvc.Ref(), pvc) || steps.Find(pvc.ID()) != nil {
				continue
			}
			reason := fmt.Sprintf("it holds the data of %s", set.Ref())
			// A disowned StatefulSet goes on running, and still uses the PVC.
			stillNeeded := pvc.HasKeepPolicy() || setIsDisowned
			if s.DeleteData && !stillNeeded {
				reason += "; this deletes it: " + s.Target.In(pvc.Namespace()).Line("kubectl", "delete", "pvc", pvc.Name())
			}
			listed = append(listed, listOnly(pvc, reason))
		}
	}
	return listed
}

// listOnly returns a step that only tells the user that a PVC stays.
func listOnly(pvc object.Object, reason string) *Step {
	return &Step{Action: Keep, Ref: pvc.Ref(), Views: drift.Views{Running: pvc}, ListedOnly: true, Reason: reason}
}

// isSetWithMarkedPVC reports whether an object is a dropped StatefulSet that has a PVC marked keep.
func (s Situation) isSetWithMarkedPVC(id object.ID) bool {
	return slices.ContainsFunc(s.DroppedStatefulSets, func(set DroppedStatefulSet) bool { return set.ID() == id && set.hasPVCMarkedKeep() })
}

func (s *Step) withoutDeletingPVCs() *Step {
	changed := *s
	changed.DeletesPVCs = false
	return &changed
}

// markLeftBehind marks the step of a PVC that this plan drops and does not delete.
// The release's Secrets are then tied to that PVC; see secrets.go.
func (s Situation) markLeftBehind(step *Step, steps Plan) *Step {
	if step.Package.Exists() || !steps.keepsPVC(step) {
		return step
	}
	// A PVC that an earlier revision dropped got its Secrets then, and today's are not its own. That does
	// not hold after a run that broke off, which may not have recorded them, nor when the record goes.
	droppedNow := step.State.Exists() || step.ListedOnly
	tiesAll := s.Rewrite || s.Action == release.Uninstall
	marked := *step
	marked.leftBehind = droppedNow || tiesAll
	return &marked
}

// pvcsLeftBehind returns the PVCs that markLeftBehind has marked.
func (p Plan) pvcsLeftBehind() []object.Ref {
	var pvcs []object.Ref
	for _, step := range p {
		if step.leftBehind {
			pvcs = append(pvcs, step.Ref)
		}
	}
	return pvcs
}

// keepsPVC reports whether a step is for a PVC that outlives the plan.
func (p Plan) keepsPVC(step *Step) bool {
	return step.Ref.ID().GroupKind == object.PersistentVolumeClaim && p.leavesPVC(step.Ref, step.Running)
}

// leavesPVC reports whether nothing deletes a PVC: neither the plan, nor the deletion of its Namespace, nor someone else.
func (p Plan) leavesPVC(pvc object.Ref, running object.Object) bool {
	if running.Terminating() {
		return false
	}
	return !p.deletes(pvc.ID()) && !p.deletesNamespaceOf(pvc)
}

func (p Plan) deletesNamespaceOf(ref object.Ref) bool {
	return p.deletes(object.ID{GroupKind: object.Namespace, Name: ref.Namespace})
}

// protectVolume keeps a PersistentVolume whose PVC stays.
func (s Situation) protectVolume(step *Step, stayingPVCs, steps Plan) *Step {
	volume := step.Running
	keepFor := func(pvc object.Ref) *Step {
		return step.withAction(Keep, fmt.Sprintf("it is the volume of %s, which stays", pvc))
	}
	for _, staying := range stayingPVCs {
		if pvc := cmp.Or(staying.Running, staying.Package); boundTo(volume, pvc) || canBind(volume, pvc) {
			return keepFor(staying.Ref)
		}
	}
	// The volume may also be bound to a PVC that has no step, such as another team's.
	bound := pvcRef(volume.GetText("spec", "claimRef", "namespace"), volume.GetText("spec", "claimRef", "name"))
	if s.boundPVCMayStay(volume, bound, steps) {
		return keepFor(bound)
	}
	return step
}

// boundPVCMayStay is for the PVC that a volume's claimRef names. In doubt it says yes.
func (s Situation) boundPVCMayStay(volume object.Object, pvc object.Ref, steps Plan) bool {
	v, wasRead := s.Views[pvc.ID()]
	switch {
	case v.Unreadable != nil:
		return true
	case wasRead:
		return v.Running.Exists() && steps.leavesPVC(pvc, v.Running)
	case s.isStatefulSetPVC(pvc):
		return false // If it stayed, it would have a step.
	}
	return volume.GetText("status", "phase") == "Bound" && !steps.deletesNamespaceOf(pvc)
}

// isStatefulSetPVC reports whether a PVC has the name that one of the dropped StatefulSets would give it.
func (s Situation) isStatefulSetPVC(pvc object.Ref) bool {
	return slices.ContainsFunc(s.DroppedStatefulSets, func(set DroppedStatefulSet) bool {
		return len(object.PVCsOf(set.Object, []object.Object{pvc.Object()})) > 0
	})
}

// boundTo reports whether the volume names the PVC, or the PVC names the volume.
func boundTo(volume, pvc object.Object) bool {
	if !object.PersistentVolumeClaim.Is(pvc) {
		return false
	}
	ref := volume.Get("spec", "claimRef")
	namesPVC := ref.GetText("name") == pvc.Name() && ref.GetText("namespace") == pvc.Namespace()
	return namesPVC || pvc.GetText("spec", "volumeName") == volume.Name()
}

// canBind reports whether both are unbound and of one class. The controller takes
// some seconds to bind a volume and a PVC that were made for each other.
func canBind(volume, pvc object.Object) bool {
	unbound := volume.Get("spec", "claimRef") == nil && pvc.GetText("spec", "volumeName") == ""
	return unbound && volume.GetText("spec", "storageClassName") == pvc.GetText("spec", "storageClassName")
}
