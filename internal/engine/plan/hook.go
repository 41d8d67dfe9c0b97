package plan

import (
	"cmp"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube/manifest"
)

// HookSituation is all that the plan for a hook or a test follows from.
type HookSituation struct {
	Owner   object.Owner
	Objects []object.Object
	Views   map[object.ID]drift.Views
	// Regular are the release's ordinary objects. Some charts have a hook's object among them too.
	Regular []object.Object
	// Test says that this is a test, and Others are then the objects of the hooks.
	Test   bool
	Others []object.Object

	TakeOwnership bool
}

// HookPlan creates a hook's objects, in place of what its last run left.
type HookPlan struct {
	Plan
	// Found are the objects that were there already.
	Found []object.Object
	// disposable are the objects that may be deleted once the hook has run.
	disposable map[object.ID]bool
}

// MakeHook decides.
func MakeHook(s HookSituation) (HookPlan, error) {
	views := maps.Clone(s.Views)
	for id, v := range views {
		// What Helm's own run of the hook left names no owner. Another release of the chart may have run it last.
		_, marked := v.Running.Owner()
		shared := !id.HoldsData() && !object.Secret.Is(v.Running) && !v.Running.Kept()
		if v.Running.Annotation("helm.sh/hook") != "" && (!marked || shared) {
			v.Running = s.Owner.Mark(v.Running)
		}
		if v.Running.Terminating() { // Replacing it waits until it is gone.
			v.Running = v.Running.Set(nil, "metadata", "deletionTimestamp")
		}
		views[id] = v
	}
	steps, err := Make(Situation{Owner: s.Owner, Objects: s.Objects, Views: views, Rewrite: true, TakeOwnership: s.TakeOwnership})

	regular, others := object.Index(s.Regular), object.Index(s.Others)
	p := HookPlan{disposable: map[object.ID]bool{}}
	for _, v := range s.Views {
		if v.Running.Exists() {
			p.Found = append(p.Found, v.Running)
		}
	}
	p.Plan = steps.with(func(step *Step) *Step {
		id := step.Ref.ID()
		lasting := regular[id].Exists() || id.GroupKind == object.PersistentVolume && step.Running.Exists() && step.HoldsData()
		switch {
		case step.Action == Create:
		case s.Test && !step.Package.RunsToEnd() && (lasting || others[id].Exists()):
			return step.as(None, "")
		case s.Test && !step.Package.RunsToEnd() && step.Running.Annotation("helm.sh/hook") != step.Package.Annotation("helm.sh/hook"):
			return step // An earlier revision made it as an ordinary object.
		// A run that died between a delete and a create would have lost the password.
		case asGoodAsNew(step) && !s.Views[id].Running.Terminating():
		case !lasting && (step.Replaceable() || step.Package.RunsToEnd()):
			step = step.as(Replace, "")
		}
		p.disposable[id] = !lasting && step.Replaceable()
		return step
	})
	return p, err
}

// asGoodAsNew reports whether an update leaves a Secret with what a new one would have.
func asGoodAsNew(step *Step) bool {
	if !object.Secret.Is(step.Running) || step.Running.Get("immutable").IsTrue() {
		return false
	}
	wanted := manifest.Normalize(step.Package, nil)
	extra := func(f document.Field) bool { return wanted.Get("data", f.Key) == nil }
	sameType := cmp.Or(wanted.GetText("type"), "Opaque") == cmp.Or(step.Running.GetText("type"), "Opaque")
	return sameType && !slices.ContainsFunc(step.Running.Get("data").Entries(), extra)
}

// Cleanup returns the plan that deletes what the hook has made, given the server's answers.
func (p HookPlan) Cleanup(made []object.Object) Plan {
	var steps Plan
	for _, o := range made {
		if p.disposable[o.ID()] && !object.PersistentVolume.Is(o) {
			steps = append(steps, &Step{Action: Delete, Ref: o.Ref(), Views: drift.Views{Running: o}})
		}
	}
	return steps
}
