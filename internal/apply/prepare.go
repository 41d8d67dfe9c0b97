package apply

import (
	"hull.dev/hull/internal/diff"
	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/drift"
	"hull.dev/hull/internal/manifest"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/plan"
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
}

func (a *Applier) prepare(step *plan.Step) write {
	views := step.Views
	if !document.Equal(step.State.Node, step.Package.Node) {
		views.State, views.Accepted = step.Package, object.Object{}
	}
	w := write{examination: drift.Examine(views, a.Drift)}
	w.body, w.holds = w.examination.Hold()
	w.body = manifest.ForApply(w.body, step.Type)
	if a.Owner.Tool == object.Helm {
		w.body = manifest.WithoutDiscarded(w.body, step.Running, step.Type)
	}
	if !step.Shared {
		w.body = a.Owner.Mark(w.body)
	}
	if !step.Running.Exists() {
		return w
	}

	// What the last manifest set shows what is hull's to remove, whoever has edited it since.
	previous := w.body
	if step.State.APIVersion() == step.Package.APIVersion() {
		previous = manifest.ForApply(manifest.Normalize(step.State, step.Type), step.Type)
	}
	yields := yieldsReplicas(step, w.examination)
	if yields && a.Owner.Tool == object.Helm { // A further owner of the field would be a conflict for Helm's next apply.
		w.body, w.holds, yields = w.body.Set(step.Running.Get("spec", "replicas"), "spec", "replicas"), true, false
	}
	if yields {
		w.body, previous = w.body.Set(nil, "spec", "replicas"), previous.Set(nil, "spec", "replicas")
	}

	live := w.examination.Live()
	var spared []diff.Path
	if yields {
		spared = append(spared, diff.Fields("spec", "replicas"))
	}
	for _, path := range findObstacles(previous.Node, w.body.Node, live, step.Type) {
		if w.examination.Leaves(path) {
			spared = append(spared, path)
		} else {
			w.obstacles = append(w.obstacles, path)
		}
	}
	if a.Drift.Strict {
		for _, addition := range w.examination.AddedByHand() {
			w.obstacles = append(w.obstacles, addition.Path)
		}
	}

	w.transfer = newTransfer(a.Owner.Tool, object.Object{Node: live}, step.Type)
	if step.Adopts {
		w.transfer.adopt(w.body)
	}
	w.transfer.claim(w.obstacles)
	w.transfer.handOver(spared)
	return w
}

// yieldsReplicas reports whether the write leaves spec.replicas to an autoscaler.
// No autoscaler acts on a workload at zero, so a change to or from there is hull's to make.
func yieldsReplicas(step *plan.Step, e *drift.Examination) bool {
	wanted, before := step.Package.Get("spec", "replicas"), step.State.Get("spec", "replicas")
	crossesZero := wanted != nil && !document.Equal(wanted, before) && (wanted.IsZero() || step.Running.Get("spec", "replicas").IsZero())
	return step.Running.Get("spec", "replicas") != nil && e.AutoscalerOwnsReplicas() && !crossesZero
}
