package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"hull.dev/hull/internal/apply"
	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/plan"
	"hull.dev/hull/internal/ready"
	"hull.dev/hull/internal/release"
)

// execute makes the revision.
func (c *change) execute(ctx context.Context) (*Result, error) {
	refusals, err := c.preflight(ctx)
	if err := cmp.Or(err, c.checkExpected(), apply.Join(refusals)); err != nil {
		return nil, err
	}
	number := c.history.NextNumber()
	c.announceOverwrites()
	if c.options.DryRun != "" {
		return c.result(number, true), nil
	}
	if c.newNamespace {
		if err := c.createNamespace(ctx); err != nil {
			return nil, err
		}
	}

	w, err := c.lock(ctx, c.history, c.action)
	if err != nil {
		return nil, err
	}
	defer w.Abandon()
	ctx = w.While(ctx)
	if err := c.recordIntent(ctx, w); err != nil {
		return nil, errors.Join(err, c.unlock(ctx, w, unchanged))
	}
	// From here to the commit, a crash leaves a pending revision that names all that may exist.
	written, err := c.carryOut(ctx, w.Client())
	if err != nil {
		return nil, c.fail(ctx, w, written, err)
	}
	if err := c.commit(ctx, w, written); errors.Is(err, release.ErrLockLost) {
		return nil, c.fail(ctx, w, written, err) // What became ready may be the other run's work.
	} else if err != nil {
		return nil, fmt.Errorf("revision %d of %s was applied, but not recorded as deployed; run this again: %w", number, c.history.Name, err)
	}
	return c.result(number, true), nil
}

func (c *change) announceOverwrites() {
	var p plan.Preview
	p.Describe(c.steps.Where(func(s *plan.Step) bool { return !s.Shared && s.State.Exists() }), c.applier(c.client).Drift, nil, noSources)
	for _, resource := range p.Resources {
		for _, field := range resource.Fields {
			if field.ChangedBy != nil {
				c.warn("overwriting a change by %s to %s: %s", field.ChangedBy.Manager, resource.Ref, field.Path)
			} else if field.Overwrites && !c.history.Unsettled() { // Otherwise it may be the work of the run before.
				c.warn("overwriting a change to %s: %s", resource.Ref, field.Path)
			}
		}
	}
}

func noSources(*document.Node) []plan.Value { return nil }

func (c *change) revision(status release.Status, content release.Blob) release.Revision {
	return release.Revision{
		Number: c.history.NextNumber(), Status: status, Action: c.action, Package: c.pkg, Content: content,
		Description: c.options.Description, By: c.Actor, Time: time.Now().UTC().Truncate(time.Second),
	}
}

func (c *change) recordIntent(ctx context.Context, w *release.Writer) error {
	ctx, cancel := afterward(ctx)
	defer cancel()
	c.content.Holdings = c.withHooks(c.steps.HoldingsDuring(c.history.holdings(false)))
	// A crash after Put leaves a blob that nothing names, and the next run sweeps it.
	blob, err := w.Put(ctx, c.content)
	if err != nil {
		return err
	}
	return w.Update(ctx, func(head *release.Release) { head.Append(c.revision(release.Pending, blob), c.options.HistoryMax) })
}

// carryOut returns an entry for each object that it may have changed, also if it fails.
func (c *change) carryOut(ctx context.Context, client *kube.Client) (map[object.ID]apply.Written, error) {
	applier := c.applier(client)
	if _, err := applier.Write(ctx, c.steps.Where(func(s *plan.Step) bool { return s.Shared })); err != nil {
		return nil, err
	}
	if err := c.runHooks(ctx, client, "pre-"+string(c.action)); err != nil {
		return nil, err
	}
	own := c.steps.Where(func(s *plan.Step) bool { return !s.Shared && s.Package.Exists() })
	if writes := len(own.Where((*plan.Step).Writes)); writes > 0 {
		c.note("Applying %s.", count(writes, "object"))
	}
	written, err := applier.Write(ctx, own)
	if err == nil {
		err = c.await(ctx, own, written)
	}
	if err == nil {
		err = c.runHooks(ctx, client, "post-"+string(c.action))
	}
	if err != nil {
		return written, err
	}
	return written, c.prune(ctx, applier)
}

// prune decides again what to delete: during the wait, an object may have found another owner.
func (c *change) prune(ctx context.Context, applier *apply.Applier) error {
	doomed := map[object.ID]*plan.Step{}
	for _, step := range c.steps.Only(plan.Delete) {
		doomed[step.Ref.ID()] = step
	}
	if len(doomed) == 0 {
		return nil
	}
	now, err := c.removal(ctx, slices.DeleteFunc(c.history.holdings(false), func(held release.Holding) bool { return doomed[held.ID()] == nil }))
	if err != nil {
		return err
	}
	for _, step := range now {
		*doomed[step.Ref.ID()] = *step
	}
	// The new revision is up. An object that will not go is no reason to take it back.
	if err = applier.Delete(ctx, c.steps, false); err != nil && !kube.Fatal(err) {
		c.warn("%v", err)
		return nil
	}
	return err
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// await waits for the steps' objects, unless the options say not to.
func (c *change) await(ctx context.Context, steps plan.Plan, written map[object.ID]apply.Written) error {
	objects := make([]object.Object, len(steps))
	for i, step := range steps {
		objects[i] = cmp.Or(written[step.Ref.ID()].Answer, step.Running)
		if step.Writes() && objects[i].Get("spec", "paused").IsTrue() && !step.Package.Get("spec", "paused").IsTrue() {
			c.warn("%s was paused by hand, and rolls nothing out until it is resumed", step.Ref)
		}
	}
	if !c.options.Wait {
		return nil
	}
	options := c.applier(c.client).Wait
	if c.options.WaitForJobs {
		options.Goal = ready.JobsFinished
	}
	return ready.Wait(ctx, c.client, objects, options)
}

// commit makes the pending revision the deployed one, in a single write of the head.
func (c *change) commit(ctx context.Context, w *release.Writer, written map[object.ID]apply.Written) error {
	ctx, cancel := afterward(ctx)
	defer cancel()
	outcome, err := w.Put(ctx, release.Outcome{
		Accepted: renewed(c.content.Objects, c.history.deployed.Outcome.Accepted, written),
		Holdings: c.withHooks(c.steps.HoldingsAfter()),
	})
	if err != nil {
		return err
	}
	deploy := func(head *release.Release) {
		supersede(head)
		head.Newest().Status, head.Newest().Outcome = release.Deployed, outcome
	}
	if !c.history.Stored() { // No run came before, so there is nothing to sweep.
		return w.Unlock(ctx, deploy)
	}
	return c.unlock(ctx, w, deploy)
}

func supersede(head *release.Release) {
	if deployed := head.Deployed(); deployed != nil {
		deployed.Status = release.Superseded
	}
}

// renewed returns each object's accepted form: from its write if it had one, and otherwise as it was.
func renewed(objects, accepted []object.Object, written map[object.ID]apply.Written) []object.Object {
	before := object.Index(accepted)
	forms := make([]object.Object, len(objects))
	for i, o := range objects {
		forms[i] = cmp.Or(written[o.ID()].Accepted, before[o.ID()])
	}
	return slices.DeleteFunc(forms, func(o object.Object) bool { return !o.Exists() })
}
