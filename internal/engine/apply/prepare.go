package apply

import (
	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
)

// write is everything about one apply that can be worked out without a request.
type write struct {
	// examination holds the manifest to apply against what is running.
	examination *drift.Examination
	body        object.Object
	// holds says that body repeats running values that are to be left alone.
	holds bool
	// obstacles are the running fields that must go.
	obstacles []diff.Path
	transfer  transfer
	// yields says that spec.replicas is left to an autoscaler.
	yields bool
	// movesVersion says that the object was last written in another version of its API.
	movesVersion bool
	// inexpressible says that an apply will not do.
	inexpressible bool
}

// spares reports whether a running field stays, though the manifest no longer sets it.
func (w write) spares(path diff.Path) bool {
	return w.examination.Leaves(path) || w.yields && path.Is(w.examination.Replicas()...)
}

func (a *Applier) prepare(step *plan.Step) write {
	w := write{examination: drift.ExamineWrite(step.Views, a.Drift)}
	w.body, w.holds = w.examination.WithValuesLeftAlone()
	w.body = manifest.ForApply(w.body, step.Type)
	if !step.Shared {
		w.body = a.Owner.Mark(w.body)
	}
	if step.Running.Exists() {
		a.prepareUpdate(&w, step)
	}
	w.inexpressible = a.inexpressible(w)
	return w
}

func (a *Applier) prepareUpdate(w *write, step *plan.Step) {
	// What the last manifest set shows what is hull's to remove, whoever has edited it since.
	previous := w.body
	if step.State.APIVersion() == step.Package.APIVersion() {
		previous = manifest.ForApply(manifest.Normalize(step.State, step.Type), step.Type)
	} else if step.State.Exists() {
		previous = previous.Set(step.State.Get("metadata"), "metadata")
		w.movesVersion = true
	}
	for _, e := range step.Running.Get("metadata", "managedFields").Elements() {
		if e.GetText("manager") == a.writer().Name && e.GetText("operation") == managed.Apply {
			w.movesVersion = e.GetText("apiVersion") != w.body.APIVersion()
		}
	}
	if r, needed := resetFor(step.State, step.Package); needed && step.State.Exists() && !w.examination.Leaves(diff.Fields(r.keys...)) {
		w.body = w.body.Set(r.value, r.keys...)
	}
	replicas := w.examination.Replicas()
	yields := yieldsReplicas(step, w.examination)
	if yields && a.Owner.Tool.Unforced { // A further owner of the field would be a conflict for its next apply.
		w.body = w.body.Set(step.Running.Get(replicas...), replicas...)
		w.holds = true
		yields = false
	}
	if w.yields = yields; yields {
		w.body, previous = w.body.Set(nil, replicas...), previous.Set(nil, replicas...)
	}

	live := w.examination.Live()
	var spared []diff.Path
	if yields {
		spared = append(spared, diff.Fields(replicas...))
	}
	for _, path := range findObstacles(previous.Node, w.body.Node, live, step.Type) {
		if w.examination.Leaves(path) {
			spared = append(spared, path)
		} else {
			w.obstacles = append(w.obstacles, path)
		}
	}
	unwanted := w.examination.LeftOver()
	if a.Drift.Strict {
		unwanted = append(unwanted, w.examination.AddedByHand()...)
	}
	for _, c := range unwanted {
		w.obstacles = append(w.obstacles, c.Path)
	}
	w.obstacles = withAccountTwins(w.obstacles, w.body.Node, live)

	w.transfer = newTransfer(a.writer(), object.Object{Node: live}, step.Type)
	if step.Adopts {
		w.transfer.adopt(w.body)
	}
	w.transfer.claim(w.obstacles)
	w.transfer.handOver(spared)
}

// yieldsReplicas reports whether the write leaves spec.replicas to an autoscaler.
// No autoscaler acts on a workload at zero, so a change to or from there is hull's to make.
func yieldsReplicas(step *plan.Step, e *drift.Examination) bool {
	replicas := e.Replicas()
	wanted, before := step.Package.Get(replicas...), step.State.Get(replicas...)
	crossesZero := wanted != nil && !document.Equal(wanted, before) && (wanted.IsZero() || step.Running.Get(replicas...).IsZero())
	return step.Running.Get(replicas...) != nil && e.AutoscalerOwnsReplicas() && !crossesZero
}
