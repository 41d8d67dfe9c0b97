package deploy

import (
	"cmp"
	"context"
	"errors"
	"slices"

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
	return d.reconcileWithin(ctx, target, options, nil, func(object.Ref) bool { return true })
}

// reconcileWithin is Reconcile for only those of the release's objects that within accepts. Lists may be nil.
func (d *Deployer) reconcileWithin(
	ctx context.Context, target inspect.Target, options Options, lists *inspect.PodLists, within func(object.Ref) bool,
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
		c := onDeployed(release.Reconcile, h, options)
		c.Content = release.Content{Objects: objects}
		return reconcile(ctx, r, c, leftOver, cmp.Or(lists, &inspect.PodLists{}))
	})
}

// repair is the change of a reconcile, with what it needs to check the pods afterwards.
type repair struct {
	Change
	pods *inspect.PodLists
	// views are those of all its objects before the writes, whether selected or not.
	views []drift.Views
	// selectsObject says that --only covers one of its objects. Otherwise it has to cover a pod.
	selectsObject bool
	// overwrites are the notes of its writes, once those are made.
	overwrites []release.Overwrite
}

// reconcile restores the change's objects, deletes those that a failed revision has left over, and then sees to the pods.
func reconcile(ctx context.Context, r *Run, c Change, leftOver []object.Ref, lists *inspect.PodLists) (*Result, error) {
	p, unplanned, err := proposeRepair(ctx, r, c, leftOver, lists)
	if err != nil {
		return nil, err
	}
	if p.Steps.Idle() && unplanned == nil {
		return confirmNoDrift(ctx, r, p)
	}

	if err := checkPermissions(ctx, r, p.Change, p.Steps); err != nil {
		return nil, err
	}
	var refused, writeErr error
	p.Change, refused = dropRefusedSteps(ctx, r, p.Change)
	if kube.Fatal(refused) {
		return nil, refused
	}
	j := newJournal(p.Change)
	if !p.Options.isDryRun() {
		p.overwrites, writeErr = executeRepair(ctx, r, p, j)
	}
	// After a failure nothing is restarted, since the new pods might read an edit that could not be put back.
	failed := errors.Join(unplanned, refused, writeErr)
	did, podsErr := handlePods(ctx, r, p, j, failed == nil)
	var waitErr error
	if !p.Options.isDryRun() {
		waitErr = awaitReady(ctx, r, p.Change, j, did.withRestarted(j.Steps.Where((*plan.Step).Own), j))
	}

	err = errors.Join(failed, podsErr, waitErr)
	changed := j.Steps.Only(plan.Create, plan.Update, plan.Replace, plan.Delete)
	if len(changed) == 0 {
		return nil, err
	}
	result := did.addTo(resultOf(r, p.Change, p.History.Deployed().Number, changed), p.Options)
	if err != nil || p.Options.isDryRun() {
		return result, err
	}
	err = checkOperators(ctx, r, p.Change, j, result)
	return result, err
}

// confirmNoDrift ends a reconcile that has no object to restore. It still sees to the pods, and waits for the workloads.
func confirmNoDrift(ctx context.Context, r *Run, p repair) (*Result, error) {
	result, err := doNothing(ctx, r, p.Change)
	if err != nil {
		return result, err
	}
	j := newJournal(p.Change)
	did, podsErr := handlePods(ctx, r, p, j, true)
	if podsErr != nil && len(did.done) == 0 {
		return nil, podsErr
	}
	result = did.addTo(result, p.Options)
	if p.Options.isDryRun() {
		return result, podsErr
	}
	err = awaitReady(ctx, r, p.Change, j, did.withRestarted(p.Steps.Where(isWorkload), j))
	if err == nil || result.Changed {
		return result, errors.Join(podsErr, err)
	}
	notReady := &NotReadyError{p.History.Name, result.Revision, err}
	if len(did.left) > 0 { // An edited pod may be the very cause.
		return result, notReady
	}
	return nil, notReady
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

// executeRepair writes. It leaves in the journal the steps that it has carried out, also if others failed, and returns its overwrites.
func executeRepair(ctx context.Context, r *Run, p repair, j *Journal) ([]release.Overwrite, error) {
	overwrites, err := repairUnderLock(ctx, r, p, j)
	j.Steps = j.Steps.Where(func(s *plan.Step) bool {
		switch s.Action {
		case plan.Delete:
			return true
		case plan.None: // A workload that had no drift may need what was just restored, so it is waited for too.
			return isWorkload(s)
		}
		return j.answer(s).Exists()
	})
	return overwrites, err
}

// repairUnderLock holds the lock for the writes alone, so that no upgrade has to wait for a rollout.
func repairUnderLock(ctx context.Context, r *Run, p repair, j *Journal) ([]release.Overwrite, error) {
	c, revision := p.Change, p.History.deployed.Revision.Number
	if c.History.Tool.Foreign { // There is no lock to take, and the record stays as it is.
		err := writeRepair(ctx, r, c, j)
		warnOfRewrites(r, c, j)
		writes := configWrites(j)
		made := overwritesOf(ctx, r, p.pods, writes, revision)
		storeNotes(ctx, r, p.pods, writes, made)
		return made, err
	}
	w, err := lock(ctx, r, c.History, c.Action)
	if err != nil {
		return nil, err
	}
	defer w.Abandon()
	err = writeRepair(w.While(ctx), r.withClient(w.Client()), c, j)
	if errors.Is(err, store.ErrLockLost) {
		return nil, err
	}
	made := overwritesOf(ctx, r, p.pods, configWrites(j), revision)
	overwrites := overwritesAfter(ctx, r, p.pods, c, made)
	useAccepted, storeErr := storeAccepted(ctx, r, w, c, j.Written)
	unlockErr := unlock(ctx, r, w, func(head *release.Release) {
		useAccepted(head)
		head.Overwrites = overwrites
	})
	return made, errors.Join(err, storeErr, unlockErr)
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
