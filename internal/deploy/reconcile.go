package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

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
	return d.reconcile(ctx, target, options, func(object.Ref) bool { return true })
}

// reconcile looks only at the objects that are within reach.
func (d *Deployer) reconcile(ctx context.Context, target inspect.Target, options Options, within func(object.Ref) bool) (*Result, error) {
	return perform(ctx, d, func(ctx context.Context, r *run) (*Result, error) {
		head, err := r.Find(ctx, target)
		if err != nil {
			return nil, err
		}
		// Anyone with a namespace can plant a record in it.
		if head.Namespace != target.Namespace {
			r.Session = r.With(r.Client.Confined(head.Namespace))
		}
		h, err := r.open(ctx, inspect.Target{Namespace: head.Namespace, Name: head.Name}, options)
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
		if only := options.Drift.Only; len(only) > 0 && !slices.ContainsFunc(append(object.Refs(objects), leftOver...), only.Covers) {
			return nil, fmt.Errorf("release %s has no object for %s", h.Name, document.Printable(strings.Join(only.Strings(), ", ")))
		}
		return r.begin(release.Reconcile, h, h.Deployed().Package, options).rollOut(release.Content{Objects: objects}).reconcile(ctx, leftOver)
	})
}

// reconcile also deletes the objects that a failed revision has left over.
func (c *rollout) reconcile(ctx context.Context, leftOver []object.Ref) (*Result, error) {
	c.Client.Expect(c.content.Objects)
	var holdings []release.Holding
	for _, ref := range leftOver {
		only := c.options.Drift.Only
		whole := len(only) == 0 || only.Patterns(ref.ID()).Match(nil)
		if whole && !drift.Examine(drift.Views{Running: ref.Object()}, c.driftOptions()).SparesAbsence() {
			holdings = append(holdings, release.Holding{Ref: ref})
		}
	}
	situation, err := c.situation(ctx, c.content, holdings)
	if err != nil {
		return nil, err
	}
	views := slices.Collect(maps.Values(situation.Views))
	if err := inspect.CheckCurrent(c.history.Owner, views); err != nil {
		return nil, err
	}
	c.WarnEach(situation.Drift.PrefixWarnings(views))
	var refused error
	c.steps, refused = plan.Repair(situation)
	c.manager = cmp.Or(c.manager, c.Driver(ctx, c.history.deployed, c.steps.Running()).Manager)
	c.spareLeftOver()
	for _, step := range c.steps.Only(plan.Keep) {
		c.Warn("%s, which a failed revision has left, stays: %s", step.Ref, step.Reason)
	}
	if only := c.options.Drift.Only; len(only) > 0 {
		if _, err := only.Among(slices.Collect(maps.Keys(situation.Views))).CheckGate(views); err != nil {
			return nil, checkOnly(err)
		}
		c.steps = c.steps.Where(func(s *plan.Step) bool { return only.Covers(s.Ref) })
	}
	hasAdditions := func(s *plan.Step) bool {
		return s.Own() && len(drift.Examine(s.Views, situation.Drift).AddedByHand()) > 0
	}
	if !c.options.Drift.Strict && slices.ContainsFunc(c.steps, hasAdditions) {
		c.Advise(inspect.AdditionsStay, "Fields that were added by hand stay")
	}
	if !c.steps.Idle() || refused != nil {
		return c.restore(ctx, refused)
	}
	result, err := c.leave(ctx)
	if err != nil || c.options.DryRun != "" {
		return result, err
	}
	if err := c.await(ctx, c.Client, c.steps.Where(isWorkload)); err != nil {
		return nil, &DownError{c.history.Name, result.Revision, err}
	}
	return result, nil
}

// spareLeftOver keeps an object that is older than the failed revision, or that drift which stays may still refer to.
func (c *rollout) spareLeftOver() {
	views := c.steps.Where((*plan.Step).Own).Views()
	unspared := c.driftOptions()
	unspared.Ignore, unspared.Only, unspared.Policy = nil, nil, nil
	for _, step := range c.steps.Only(plan.Delete) {
		created, _ := time.Parse(time.RFC3339, step.Running.GetText("metadata", "creationTimestamp"))
		switch {
		case c.options.Drift.Only.Names(step.Ref.ID()):
		case created.Before(c.history.Attempts()[0].Time):
			step.Action, step.Reason = plan.Keep, "it was there before that revision"
		case drift.Compare(views, unspared).Summary.ClusterDrift > drift.Compare(views, c.driftOptions()).Summary.ClusterDrift:
			step.Action, step.Reason = plan.Keep, "some drift stays too, and may refer to it"
		}
	}
}

// checkOnly refuses a selector that can select nothing, given the fault of a gate with the same selectors.
func checkOnly(gateFault error) error {
	if never, ok := errors.AsType[*drift.GateError](gateFault); ok {
		return errors.New(document.Printable(never.Gate + " selects nothing: " + never.Reason))
	}
	return gateFault
}

func isWorkload(s *plan.Step) bool { return s.Package.PodSpec() != nil }

func (c *rollout) restore(ctx context.Context, refused error) (*Result, error) {
	if err := apply.CheckPermissions(ctx, c.Client, c.needs(c.steps)); err != nil {
		return nil, err
	}
	err := c.dropRefused(ctx)
	if kube.Fatal(err) {
		return nil, err
	}
	if c.options.DryRun == "" {
		err = errors.Join(err, c.restoreLocked(ctx))
		c.steps = c.steps.Where(func(s *plan.Step) bool {
			return c.written[s.Ref.ID()].Answer.Exists() || s.Action == plan.None && isWorkload(s) || s.Action == plan.Delete
		})
		err = errors.Join(err, c.await(ctx, c.Client, c.steps.Where((*plan.Step).Own)))
	}
	err = errors.Join(refused, err)
	if c.steps = c.steps.Only(plan.Create, plan.Update, plan.Replace, plan.Delete); len(c.steps) == 0 {
		return nil, err
	}
	return c.changed(c.history.Deployed().Number, c.steps), err
}

// dropRefused leaves out the steps that the server will not take, and returns their refusals.
func (c *rollout) dropRefused(ctx context.Context) error {
	if c.options.DryRun == ClientDryRun {
		return nil
	}
	verdicts, err := c.applier(c.Client).Check(ctx, c.steps)
	if err != nil {
		return err
	}
	refusals := c.standing(plan.Outlook{Steps: c.steps}, c.replaceImmutable(verdicts.Refusals))
	c.steps = c.steps.Where(func(s *plan.Step) bool {
		return !slices.ContainsFunc(refusals, func(r *apply.Refusal) bool { return r.Step.Ref == s.Ref })
	})
	return apply.Join(refusals)
}

// restoreLocked holds the lock for the writes alone, so that no upgrade has to wait for a rollout.
func (c *rollout) restoreLocked(ctx context.Context) error {
	if c.history.Tool.Foreign { // There is no lock to take, and the record stays as it is.
		err := c.writeBack(ctx, c.Client)
		c.warnRewritten(c.written)
		return err
	}
	w, err := c.lock(ctx, c.history, c.action)
	if err != nil {
		return err
	}
	defer w.Abandon()
	if err = c.writeBack(w.While(ctx), w.Client()); errors.Is(err, store.ErrLockLost) {
		return err
	}
	renew, renewErr := c.renewAccepted(ctx, w, c.written)
	return errors.Join(err, renewErr, c.unlock(ctx, w, renew))
}

// writeBack deletes only once all else is back, since until then the failed revision's objects may be what serves.
func (c *rollout) writeBack(ctx context.Context, client *kube.Client) error {
	applier := c.applier(client)
	if err := c.write(ctx, applier, applier.WriteAll); err != nil {
		c.steps = c.steps.Where((*plan.Step).Own)
		return err
	}
	kept, err := applier.Delete(ctx, c.steps)
	c.steps = c.steps.Keeping(kept)
	return err
}

// warnRewritten tells of fields that came back from a write changed again. Helm's record cannot tell that from an edit.
func (c *rollout) warnRewritten(written map[object.ID]apply.Written) {
	var views []drift.Views
	for _, step := range c.steps {
		if v := step.Views; written[step.Ref.ID()].Answer.Exists() {
			v.Running = written[step.Ref.ID()].Answer
			views = append(views, v)
		}
	}
	for _, resource := range drift.Compare(views, c.driftOptions()).Resources {
		for _, field := range resource.Fields {
			c.Advise(inspect.RewrittenField,
				"%s: %s came back changed again, probably by an admission webhook, and will go on showing as drift", resource.Ref, field.Path)
		}
	}
}
