// Package apply carries a plan out. It is the one path by which hull writes a
// release's objects, whether it installs, upgrades, rolls back or reconciles.
//
// A write is a forced server-side apply, unless that cannot express it. An apply alone cannot undo a hand
// edit: it overwrites the fields that it names, and leaves what the editor put
// beside them, such as port 9090 next to 8080. So the fields that stand in the
// way are first moved to hull's own entry in managedFields. The apply that
// follows no longer names them, and the server removes them in the same write.
package apply

import (
	"cmp"
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/message"
	"hull.dev/hull/internal/kube/schema"
)

// maxTries is how often an object is read again because a controller wrote to it in between.
const maxTries = 10

// Applier writes the objects of one release.
type Applier struct {
	Client *kube.Client
	// Owner's tool is also the field manager, so a Helm release stays owned as Helm expects.
	Owner object.Owner
	// Manager, unless it is empty, is the field manager instead: that of the program which drives the tool.
	Manager string
	// Drift says which running values are left alone, and whether additions by hand are removed.
	Drift drift.Options
	// Wait is for what a later write depends on: a CRD to be served, an object to be gone.
	Wait ready.Options
	// Run is the whole plan that the written steps are a part of. It may lift what the server objects to.
	Run plan.Plan
	// Lenient has the server drop a misplaced field with a warning, as it does for Helm 3.
	Lenient bool
}

// writer is the owner's tool under the name of its field manager.
func (a *Applier) writer() object.Tool {
	tool := a.Owner.Tool
	tool.Name = cmp.Or(a.Manager, tool.Name)
	return tool
}

// Written is what came of a write. It is zero if the write was sent and did not succeed.
type Written struct {
	// Answer is the object as the server stored it, and Accepted is that cut for the record.
	Answer, Accepted object.Object
}

// write carries out one step. What the server will not take comes back as a *Refusal.
func (a *Applier) write(ctx context.Context, planned *plan.Step) (_ Written, err error) {
	step := *planned
	if step.Action == plan.Replace {
		if err := a.deleteToReplace(ctx, &step); err != nil {
			return Written{}, a.refusal(ctx, planned, err)
		}
		step.Running = object.Object{}
	}
	for try := 1; ; try++ {
		written, err := a.writeOnce(ctx, &step)
		if err == nil {
			return written, nil
		}
		// NotFound is an object that was just deleted, or a kind that not every server has heard of yet.
		vanished := apierrors.IsNotFound(err) && (step.Running.Exists() || plan.StageOf(step.Ref) == plan.CustomResources)
		stale := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || vanished
		if !stale && !schemaMayLag(step.Ref, err) || try == maxTries {
			return Written{}, a.refusal(ctx, &step, err)
		}
		if err := kube.Sleep(ctx, time.Duration(try-1)*50*time.Millisecond); err != nil {
			return Written{}, err
		}
		if step.Running, err = a.Client.Get(ctx, step.Ref); err != nil {
			return Written{}, a.refusal(ctx, planned, err)
		}
		if err := a.checkOwner(&step); err != nil {
			return Written{}, err
		}
	}
}

func (a *Applier) writeOnce(ctx context.Context, step *plan.Step) (Written, error) {
	if step.Restores {
		answer, err := a.restore(ctx, step)
		return Written{Answer: answer}, err
	}
	w := a.prepare(step)
	answer, err := a.send(ctx, w, kube.WriteOptions{Manager: a.writer()})
	if err != nil {
		return Written{}, err
	}
	return Written{answer, w.examination.Accept(answer)}, nil
}

// send prefers an apply. The server also fails one for reasons of its own, such as a manager of a removed version.
func (a *Applier) send(ctx context.Context, w write, options kube.WriteOptions) (object.Object, error) {
	// A dry run cannot build on a transfer that has not happened.
	if w.inexpressible || options.DryRun && w.transfer.blocking {
		return a.overwrite(ctx, w, options)
	}
	answer, err := a.apply(ctx, w, options)
	internal := apierrors.IsInternalError(err) && !message.WebhookDown(err.Error())
	if w.examination.Running.Exists() && (internal || apierrors.IsInvalid(err)) {
		if answer, second := a.overwrite(ctx, w, options); second == nil || apierrors.IsConflict(second) || kube.Fatal(second) {
			return answer, second
		}
	}
	return answer, err
}

// schemaMayLag reports whether a refusal may come from the previous schema of a
// CRD. An updated CRD stays Established, so nothing says when the new one is in use.
func schemaMayLag(ref object.Ref, err error) bool {
	misfit := apierrors.IsInvalid(err) || message.SchemaMismatch(err.Error())
	return plan.StageOf(ref) == plan.CustomResources && misfit
}

// checkOwner refuses an object that someone has created or claimed since the plan was made.
func (a *Applier) checkOwner(step *plan.Step) error {
	owner, marked := step.Owner()
	// A controller makes this one as soon as there is a namespace.
	automatic := step.Ref.Kind == "ServiceAccount" && step.Ref.Name == "default"
	newcomer := step.Action == plan.Create && step.Running.Exists() && !step.State.Exists() && !automatic
	if before, _ := step.State.Owner(); step.Restores && owner == before {
		return nil
	}
	if owner == a.Owner || step.Adopts || step.Shared || !marked && !newcomer {
		return nil
	}
	return &plan.ForeignError{Ref: step.Ref, Owner: owner}
}

func (a *Applier) apply(ctx context.Context, w write, options kube.WriteOptions) (object.Object, error) {
	if options.DryRun {
		return a.Client.Apply(ctx, w.body, options)
	}
	version := w.examination.Running.Get("metadata", "resourceVersion")
	if w.transfer.needed() {
		entries, err := w.transfer.managedFields()
		if err != nil {
			return object.Object{}, err
		}
		// A crash after this changes no value. It only leaves hull owning what its next apply removes.
		claimed, err := a.Client.Patch(ctx, w.body.Ref(), []kube.Assignment{
			{Pointer: "/metadata/managedFields", Value: entries},
			{Pointer: "/metadata/resourceVersion", Value: version},
		}, options)
		if err != nil {
			return object.Object{}, err
		}
		version = claimed.Get("metadata", "resourceVersion")
	}
	if w.holds { // The body carries running values, which must still be the running ones.
		w.body = w.body.Set(version, "metadata", "resourceVersion")
	}
	// The server ignores this version if it creates the object, and reports a conflict if there is one.
	// An aggregated API need not do the same.
	if version == nil && schema.Builtin(w.body.APIVersion(), w.body.Kind()) != nil {
		w.body = w.body.SetText("1", "metadata", "resourceVersion")
	}
	return a.Client.Apply(ctx, w.body, options)
}
