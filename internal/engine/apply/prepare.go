package apply

import (
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
)

// preparedWrite is everything about one write that can be worked out without a request.
type preparedWrite struct {
	// examination compares the manifest with what is running.
	examination *drift.Examination
	// body is what to apply.
	body object.Object
	// repeatsRunning says that body has running values in the fields that must be left alone.
	repeatsRunning bool
	// obstacles are the running fields that must be removed.
	obstacles []diff.Path
	// transfer is the change to managedFields that must come before the apply.
	transfer transfer
	// omitsReplicas says that body lacks the replicas, which are left to an autoscaler.
	omitsReplicas bool
	// changesVersion says that the object was last written in another version of its API.
	changesVersion bool
	// needsOverwrite says that a server-side apply cannot express the write.
	needsOverwrite bool
}

// leavesAlone reports whether a running field stays, though the manifest no longer sets it.
func (w preparedWrite) leavesAlone(path diff.Path) bool {
	if w.examination.Leaves(path) {
		return true
	}
	return w.omitsReplicas && path.Is(w.examination.Replicas()...)
}

// prepare works out how to write a step's manifest.
func (a *Applier) prepare(step *plan.Step) preparedWrite {
	w := preparedWrite{examination: drift.ExamineWrite(step.Views, a.Drift)}
	w.body, w.repeatsRunning = w.examination.WithValuesLeftAlone()
	w.body = manifest.ForApply(w.body, step.Type)
	if !step.Shared {
		w.body = a.Owner.Mark(w.body)
	}
	if step.Running.Exists() {
		a.prepareUpdate(&w, step)
	}
	w.needsOverwrite = a.needsOverwrite(w)
	return w
}

// prepareUpdate adds what it takes to get from the running object to the manifest.
func (a *Applier) prepareUpdate(w *preparedWrite, step *plan.Step) {
	previous := previousManifest(step, w.body)
	w.changesVersion = a.changesVersion(step, w.body)
	if r, needed := resetFor(step.State, step.Package); needed && !w.examination.Leaves(diff.Fields(r.keys...)) {
		w.body = w.body.Set(r.value, r.keys...)
	}

	// handedOver are the fields that hull stops setting, and whose values must stay.
	var handedOver []diff.Path
	if leavesReplicasToAutoscaler(step, w.examination) {
		replicas := w.examination.Replicas()
		if a.Owner.Tool.Unforced {
			// A handover would give the field a second owner, and the tool's own next apply would fail on that conflict.
			w.body = w.body.Set(step.Running.Get(replicas...), replicas...)
			w.repeatsRunning = true
		} else {
			w.body = w.body.Set(nil, replicas...)
			w.omitsReplicas = true
			previous = previous.Set(nil, replicas...)
			handedOver = append(handedOver, diff.Fields(replicas...))
		}
	}

	live := w.examination.Live()
	for _, path := range findObstacles(previous.Node, w.body.Node, live, step.Type) {
		if w.examination.Leaves(path) {
			handedOver = append(handedOver, path)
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
	w.obstacles = withServiceAccountAliases(w.obstacles, w.body.Node, live)

	w.transfer = newTransfer(a.fieldManager(), object.Object{Node: live}, step.Type)
	if step.Adopts {
		w.transfer.adopt(w.body)
	}
	w.transfer.takeFields(w.obstacles)
	w.transfer.handOver(handedOver)
}

// previousManifest returns what the last apply set. That shows which fields are hull's to remove, whoever has edited them since.
func previousManifest(step *plan.Step, body object.Object) object.Object {
	switch {
	case step.State.APIVersion() == step.Package.APIVersion():
		return manifest.ForApply(manifest.Normalize(step.State, step.Type), step.Type)
	case step.State.Exists():
		// Only the metadata is spelt alike in every API version.
		return body.Set(step.State.Get("metadata"), "metadata")
	}
	return body
}

// changesVersion reports whether the object was last applied in another API version than body has.
// managedFields knows best, since a failed run may have applied it after the state was recorded.
func (a *Applier) changesVersion(step *plan.Step, body object.Object) bool {
	for _, e := range slices.Backward(step.Running.Get("metadata", "managedFields").Elements()) {
		if e.GetText("manager") == a.fieldManager().Name && e.GetText("operation") == managed.Apply {
			return e.GetText("apiVersion") != body.APIVersion()
		}
	}
	return step.State.Exists() && step.State.APIVersion() != step.Package.APIVersion()
}

// leavesReplicasToAutoscaler reports whether the write must not change the number of replicas.
func leavesReplicasToAutoscaler(step *plan.Step, e *drift.Examination) bool {
	replicas := e.Replicas()
	running := step.Running.Get(replicas...)
	if running == nil || !e.AutoscalerOwnsReplicas() {
		return false
	}
	wanted := step.Package.Get(replicas...)
	if wanted == nil || document.Equal(wanted, step.State.Get(replicas...)) {
		return true
	}
	// An autoscaler does not act on a workload at zero. So when the package changes the number to or from zero, hull writes it.
	return !wanted.IsZero() && !running.IsZero()
}
