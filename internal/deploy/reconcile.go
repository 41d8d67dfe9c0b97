package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
)

// Reconcile puts the deployed revision back where the cluster has drifted from
// it. It makes no revision and runs no hook. An object that cannot be restored
// does not stop the others, so there may be both a result and an error.
func (d *Deployer) Reconcile(ctx context.Context, target inspect.Target, options Options) (*Result, error) {
	return d.reconcileWithin(ctx, target, options, func(object.Ref) bool { return true })
}

// reconcileWithin is Reconcile for only those of the release's objects that within accepts.
func (d *Deployer) reconcileWithin(
	ctx context.Context, target inspect.Target, options Options, within func(object.Ref) bool,
) (*Result, error) {
	return perform(ctx, d, func(ctx context.Context, r *Run) (*Result, error) {
		head, err := r.Find(ctx, target)
		if err != nil {
			return nil, err
		}
		// Anyone with a namespace can plant a record in it. So one that only a search has found may write nowhere else.
		if head.Namespace != target.Namespace {
			r = r.withClient(r.Client.Confined(head.Namespace))
		}
		h, err := openHistory(ctx, r, inspect.Target{Namespace: head.Namespace, Name: head.Name}, options)
		if err != nil {
			return nil, err
		}
		if !h.isDeployed() || h.Uninstalling {
			return nil, inspect.NotDeployed(h.Release)
		}
		if h.Tool.Foreign && h.Newest().Status == release.Pending {
			return nil, installerAtWork(h.Release)
		}
		if err := r.LoadAttempts(ctx, h.deployed); err != nil {
			return nil, err
		}

		objects := slices.DeleteFunc(slices.Clone(h.deployed.Content.Objects), func(o object.Object) bool { return !within(o.Ref()) })
		leftOver := slices.DeleteFunc(h.deployed.LeftOver(), func(ref object.Ref) bool { return !within(ref) })
		only := options.Drift.Only
		if len(only) > 0 && !slices.ContainsFunc(slices.Concat(object.Refs(objects), leftOver), only.Covers) {
			return nil, fmt.Errorf("release %s has no object for %s", h.Name, document.Printable(strings.Join(only.Strings(), ", ")))
		}
		c := onDeployed(release.Reconcile, h, options)
		c.Content = release.Content{Objects: objects}
		return reconcile(ctx, r, c, leftOver)
	})
}

// reconcile restores the change's objects, and deletes those that a failed revision has left over.
func reconcile(ctx context.Context, r *Run, c Change, leftOver []object.Ref) (*Result, error) {
	c, unplanned, err := proposeRepair(ctx, r, c, leftOver)
	if err != nil {
		return nil, err
	}
	if c.Steps.Idle() && unplanned == nil {
		return confirmNoDrift(ctx, r, c)
	}

	if err := checkPermissions(ctx, r, c, c.Steps); err != nil {
		return nil, err
	}
	c, refused := dropRefusedSteps(ctx, r, c)
	if kube.Fatal(refused) {
		return nil, refused
	}
	steps := c.Steps
	if !c.Options.isDryRun() {
		steps, err = executeRepair(ctx, r, c)
	}

	err = errors.Join(unplanned, refused, err)
	changed := steps.Only(plan.Create, plan.Update, plan.Replace, plan.Delete)
	if len(changed) == 0 {
		return nil, err
	}
	return resultOf(r, c, c.History.Deployed().Number, changed), err
}

// confirmNoDrift ends a reconcile that has nothing to write. It still waits for the workloads.
func confirmNoDrift(ctx context.Context, r *Run, c Change) (*Result, error) {
	result, err := doNothing(ctx, r, c)
	if err != nil || c.Options.isDryRun() {
		return result, err
	}
	if err := awaitReady(ctx, r, c, newJournal(c), c.Steps.Where(isWorkload)); err != nil {
		return nil, &NotReadyError{c.History.Name, result.Revision, err}
	}
	return result, nil
}

func isWorkload(s *plan.Step) bool { return s.Package.PodSpec() != nil }

// dropRefusedSteps is [Check] for a reconcile. It returns the change without the steps that the server refuses, and their refusals.
func dropRefusedSteps(ctx context.Context, r *Run, c Change) (Change, error) {
	if c.Options.DryRun == ClientDryRun {
		return c, nil
	}
	results, err := r.applier(c, c.Steps).Check(ctx, c.Steps)
	if err != nil {
		return c, err
	}
	steps, refusals := forceReplace(c, c.Steps, results.Refusals)
	refusals = fatalRefusals(r, plan.RunAhead{Steps: steps}, refusals)
	c.Steps = steps.Where(func(s *plan.Step) bool {
		return !slices.ContainsFunc(refusals, func(refusal *apply.Refusal) bool { return refusal.Step.Ref == s.Ref })
	})
	return c, apply.Join(refusals)
}

// executeRepair writes, and then waits. It returns the steps that it has carried out, also if others failed.
func executeRepair(ctx context.Context, r *Run, c Change) (plan.Plan, error) {
	j := newJournal(c)
	writeErr := repairUnderLock(ctx, r, c, j)
	j.Steps = j.Steps.Where(func(s *plan.Step) bool {
		switch s.Action {
		case plan.Delete:
			return true
		case plan.None: // A workload that had no drift may need what was just restored, so it is waited for too.
			return isWorkload(s)
		}
		return j.answer(s).Exists()
	})
	waitErr := awaitReady(ctx, r, c, j, j.Steps.Where((*plan.Step).Own))
	return j.Steps, errors.Join(writeErr, waitErr)
}

// repairUnderLock holds the lock for the writes alone, so that no upgrade has to wait for a rollout.
func repairUnderLock(ctx context.Context, r *Run, c Change, j *Journal) error {
	if c.History.Tool.Foreign { // There is no lock to take, and the record stays as it is.
		err := writeRepair(ctx, r, c, j)
		warnOfRewrites(r, c, j)
		return err
	}
	w, err := lock(ctx, r, c.History, c.Action)
	if err != nil {
		return err
	}
	defer w.Abandon()
	err = writeRepair(w.While(ctx), r.withClient(w.Client()), c, j)
	if errors.Is(err, store.ErrLockLost) {
		return err
	}
	useAccepted, storeErr := storeAccepted(ctx, r, w, c, j.Written)
	unlockErr := unlock(ctx, r, w, useAccepted)
	return errors.Join(err, storeErr, unlockErr)
}

// writeRepair deletes only once all else is restored, since until then the failed revision's objects may be what serves.
func writeRepair(ctx context.Context, r *Run, c Change, j *Journal) error {
	if err := writeObjects(ctx, r, c, j, continuePastFailure); err != nil {
		j.Steps = j.Steps.Where((*plan.Step).Own)
		return err
	}
	kept, err := r.applier(c, j.Steps).Delete(ctx, j.Steps)
	j.Steps = j.Steps.Keeping(kept)
	return err
}

// warnOfRewrites tells of the fields that still differ in the server's answer to the write.
// Helm's record has no accepted form, so drift cannot tell such a field from a hand edit.
func warnOfRewrites(r *Run, c Change, j *Journal) {
	var views []drift.Views
	for _, step := range j.Steps {
		if answer := j.answer(step); answer.Exists() {
			v := step.Views
			v.Running = answer
			views = append(views, v)
		}
	}
	for _, resource := range drift.Compare(views, r.driftOptions(c)).Resources {
		for _, field := range resource.Fields {
			r.Advise(inspect.RewrittenField,
				"%s: %s came back changed again, probably by an admission webhook, and will go on showing as drift",
				resource.Ref, field.Path)
		}
	}
}
