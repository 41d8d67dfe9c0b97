package plan

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube/manifest"
)

// helmHook is the annotation that makes an object of a chart a hook. Its value lists the phases.
const helmHook = "helm.sh/hook"

// HookSituation is everything that the plan for a hook or a test is decided from.
type HookSituation struct {
	Owner   object.Owner
	Objects []object.Object
	Views   map[object.ID]drift.Views
	// Regular are the release's ordinary objects. Some charts have a hook's object among them too.
	Regular []object.Object
	// Test says that this is a test. Others are then the objects of the hooks.
	Test   bool
	Others []object.Object

	TakeOwnership bool
	// Arriving are the objects that move here from other releases.
	Arriving map[object.ID]Arrival
}

// HookPlan creates a hook's objects, in place of those that its last run left.
type HookPlan struct {
	Plan
	// Found are the objects that were there already.
	Found []object.Object
	// disposable are the objects that may be deleted once the hook has run.
	disposable map[object.ID]bool
}

// MakeHook decides what to do to each object of a hook or a test. The error is as that of [Make].
//
// A hook must run again, so an object that its last run left is normally replaced, and not updated.
func MakeHook(s HookSituation) (HookPlan, error) {
	p := HookPlan{disposable: map[object.ID]bool{}}
	views := make(map[object.ID]drift.Views, len(s.Views))
	for id, v := range s.Views {
		if v.Running.Exists() {
			p.Found = append(p.Found, v.Running)
		}
		v.Running = s.asOwnLeftover(id, v.Running)
		views[id] = v
	}
	steps, err := Make(Situation{
		Owner: s.Owner, Objects: s.Objects, Views: views, Rewrite: true,
		TakeOwnership: s.TakeOwnership, Handover: Handover{Arriving: s.Arriving},
	})

	regular, others := object.Index(s.Regular), object.Index(s.Others)
	p.Plan = steps.mapSteps(func(step *Step) *Step {
		id := step.Ref.ID()
		// A permanent object outlives the hook, so it is never deleted for the hook's sake.
		permanent := regular[id].Exists() || isClaimedVolume(step)
		if s.isExistingFixture(step) {
			if permanent || others[id].Exists() {
				return step.withAction(None, "") // A test does not change what the application or a hook uses.
			}
			if step.Running.Annotation(helmHook) != step.Package.Annotation(helmHook) {
				return step // An earlier revision made it as an ordinary object, so update it and leave it there.
			}
		}
		p.disposable[id] = !permanent && step.Replaceable()
		if !permanent && s.needsReplacing(step) {
			return step.withAction(Replace, "")
		}
		return step
	})
	return p, err
}

// asOwnLeftover returns a running object as Make must see it, so that Make does not refuse what an earlier run of the hook left.
func (s HookSituation) asOwnLeftover(id object.ID, running object.Object) object.Object {
	// Helm puts no ownership marks on a hook's objects. And where two releases of one chart give a hook's object the
	// same name, the other release may have run it last. That object is taken too, unless something could be lost.
	_, marked := running.Owner()
	holdsData := id.HoldsData() || object.Secret.Is(running)
	precious := holdsData || running.HasKeepPolicy()
	staysWithOwner := marked && precious
	if running.Annotation(helmHook) != "" && !staysWithOwner {
		running = s.Owner.Mark(running)
	}
	// An object that is being deleted is no error here, since replacing it waits until it is gone.
	if running.Terminating() {
		running = running.Set(nil, "metadata", "deletionTimestamp")
	}
	return running
}

func isClaimedVolume(step *Step) bool {
	return step.Ref.ID().GroupKind == object.PersistentVolume && step.HoldsData()
}

// isExistingFixture reports whether the step is for an object of a test that exists already, and that is not the test's Job or Pod.
func (s HookSituation) isExistingFixture(step *Step) bool {
	if !s.Test || step.Action == Create {
		return false
	}
	return !step.Package.RunsToEnd()
}

// needsReplacing reports whether an object that the hook's last run left is deleted and created again.
func (s HookSituation) needsReplacing(step *Step) bool {
	if step.Action == Create {
		return false
	}
	// A Secret is updated where that will do. A run that died between deleting and creating it would lose the password.
	if updateEqualsCreate(step) && !s.Views[step.Ref.ID()].Running.Terminating() {
		return false
	}
	// A Job or a Pod is replaced even if it is marked keep, since nothing else makes it run.
	return step.Replaceable() || step.Package.RunsToEnd()
}

// updateEqualsCreate reports whether the object is a Secret that an update leaves with just what a new one would have.
func updateEqualsCreate(step *Step) bool {
	if !object.Secret.Is(step.Running) || step.Running.Get("immutable").IsTrue() {
		return false
	}
	wanted := manifest.Normalize(step.Package, nil)
	isExtra := func(f document.Field) bool { return wanted.Get("data", f.Key) == nil }
	sameType := cmp.Or(wanted.GetText("type"), "Opaque") == cmp.Or(step.Running.GetText("type"), "Opaque")
	return sameType && !slices.ContainsFunc(step.Running.Get("data").Entries(), isExtra)
}

// Cleanup returns the plan that deletes the hook's objects after it has run. made are the server's answers to the hook's writes.
func (p HookPlan) Cleanup(made []object.Object) Plan {
	var steps Plan
	for _, o := range made {
		// A PVC may have claimed a volume while the hook ran.
		if p.disposable[o.ID()] && !object.PersistentVolume.Is(o) {
			steps = append(steps, &Step{Action: Delete, Ref: o.Ref(), Views: drift.Views{Running: o}})
		}
	}
	return steps
}
