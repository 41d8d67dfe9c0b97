// Package apply carries a plan out. It is the one path by which hull writes a
// release's objects, whether it installs, upgrades, rolls back or reconciles.
//
// Every write is a forced server-side apply. That alone cannot undo a hand
// edit: it overwrites the fields that it names, and leaves what the editor put
// beside them, such as port 9090 next to 8080. So the fields that stand in the
// way are first moved to hull's own entry in managedFields. The apply that
// follows no longer names them, and the server removes them in the same write.
package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/drift"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/parallel"
	"hull.dev/hull/internal/plan"
	"hull.dev/hull/internal/ready"
	"hull.dev/hull/internal/schema"
)

// maxTries is how often an object is read again because a controller wrote to it in between.
const maxTries = 10

// Applier writes the objects of one release.
type Applier struct {
	Client *kube.Client
	// Owner's tool is also the field manager, so a Helm release stays owned as Helm expects.
	Owner object.Owner
	// Drift says which running values are left alone, and whether additions by hand are removed.
	Drift drift.Options
	// Wait is for what a later write depends on: a CRD to be served, an object to be gone.
	Wait ready.Options
}

// Written is what came of a write. It is zero if the write was sent and did not succeed.
type Written struct {
	// Answer is the object as the server stored it, and Accepted is that cut for the record.
	Answer, Accepted object.Object
}

// Write applies the steps that write, stage by stage, and stops after a stage
// that fails. It returns an entry for each object that it may have changed.
func (a *Applier) Write(ctx context.Context, steps plan.Plan) (map[object.ID]Written, error) {
	var mu sync.Mutex
	results := map[object.ID]Written{}
	for _, stage := range steps.Where((*plan.Step).Writes).Stages() {
		var crds []object.Object
		err := parallel.Each(stage, func(_ int, step *plan.Step) error {
			written, err := a.write(ctx, *step)
			mu.Lock()
			defer mu.Unlock()
			results[step.Ref.ID()] = written
			if object.CRD.Is(written.Answer) {
				crds = append(crds, written.Answer)
			}
			return refusal(step, err)
		})
		if err == nil {
			err = ready.Wait(ctx, a.Client, crds, a.Wait)
		}
		if err != nil {
			return results, err
		}
	}
	return results, nil
}

func (a *Applier) write(ctx context.Context, step plan.Step) (Written, error) {
	if step.Action == plan.Replace {
		if err := a.Client.Delete(ctx, step.Running); err != nil {
			return Written{}, err
		}
		if err := ready.Gone(ctx, a.Client, []object.Object{step.Running}, a.Wait); err != nil {
			return Written{}, err
		}
		step.Running = object.Object{}
	}
	for try := 1; ; try++ {
		w := a.prepare(&step)
		answer, err := a.send(ctx, w)
		if err == nil {
			return Written{answer, w.examination.Accept(answer)}, nil
		}
		// NotFound is an object that was just deleted, or a kind that not every server has heard of yet.
		stale := apierrors.IsConflict(err) || apierrors.IsNotFound(err) && (step.Running.Exists() || plan.StageOf(step.Ref) == plan.CustomResources)
		if !stale && !schemaMayLag(step.Ref, err) || try == maxTries {
			return Written{}, err
		}
		if err := kube.Sleep(ctx, time.Duration(try-1)*50*time.Millisecond); err != nil {
			return Written{}, err
		}
		if step.Running, err = a.Client.Get(ctx, step.Ref); err != nil {
			return Written{}, err
		}
		if err := a.checkOwner(&step); err != nil {
			return Written{}, err
		}
	}
}

// schemaMayLag reports whether a refusal may come from the previous schema of a
// CRD. An updated CRD stays Established, so nothing says when the new one is in use.
func schemaMayLag(ref object.Ref, err error) bool {
	return plan.StageOf(ref) == plan.CustomResources && (apierrors.IsInvalid(err) || strings.Contains(err.Error(), "failed to create typed patch object"))
}

// checkOwner refuses an object that someone has created or claimed since the plan was made.
func (a *Applier) checkOwner(step *plan.Step) error {
	owner, marked := step.Running.Owner()
	// A controller makes this one as soon as there is a namespace.
	automatic := step.Ref.Kind == "ServiceAccount" && step.Ref.Name == "default"
	newcomer := step.Action == plan.Create && step.Running.Exists() && !step.State.Exists() && !automatic
	if owner == a.Owner || step.Adopts || step.Shared || !marked && !newcomer {
		return nil
	}
	return &plan.ForeignError{Ref: step.Ref, Owner: owner}
}

func (a *Applier) send(ctx context.Context, w write) (object.Object, error) {
	options := kube.WriteOptions{Manager: a.Owner.Tool}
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

// Delete removes the objects of the steps that delete, in the reverse order of
// applying. It goes on after a failure, and turns the step into one that keeps.
//
// With wait it returns once they are gone, and lets custom resources go
// before the operator that has to finalize them.
func (a *Applier) Delete(ctx context.Context, steps plan.Plan, wait bool) error {
	var failures []error
	var going []object.Object
	for _, stage := range slices.Backward(steps.Only(plan.Delete).Stages()) {
		errs := make([]error, len(stage))
		err := parallel.Each(stage, func(i int, step *plan.Step) error {
			err := a.Client.Delete(ctx, step.Running)
			if kube.Fatal(err) {
				return err
			}
			if err != nil {
				step.Action, step.Reason = plan.Keep, "it could not be deleted: "+err.Error()
				errs[i] = fmt.Errorf("delete %s: %w", step.Ref, err)
			}
			return nil
		})
		if err != nil {
			return err
		}
		failures = append(failures, errs...)
		for _, step := range stage.Only(plan.Delete) {
			going = append(going, step.Running)
		}
		if wait && plan.StageOf(stage[0].Ref) == plan.CustomResources {
			if err := ready.Gone(ctx, a.Client, going, a.Wait); err != nil {
				return err
			}
			going = nil
		}
	}
	if wait {
		failures = append(failures, ready.Gone(ctx, a.Client, going, a.Wait))
	}
	return errors.Join(failures...)
}
