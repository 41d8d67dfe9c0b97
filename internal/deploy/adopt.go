package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/sys/parallel"
)

// Adopt makes one of Helm's releases hull's, with its values and history. It
// changes only the marks of its objects. Run again, it finishes what it began.
func (d *Deployer) Adopt(ctx context.Context, target inspect.Target, options Options) (*Result, error) {
	return perform(ctx, d, func(ctx context.Context, r *run) (*Result, error) {
		h, err := r.openOwn(ctx, target, options)
		if err != nil {
			return nil, err
		}
		helms, err := helm.Store{Client: r.Client}.Get(ctx, target.Namespace, target.Name)
		if err != nil {
			return nil, err
		}
		c := r.begin(release.Adopt, h, h.deployed.Revision.Package, options)
		switch {
		case helms == nil && h.Adopted > 0:
			return c.leave(ctx)
		case helms == nil && len(h.Revisions) == 0:
			return nil, &inspect.NotFoundError{Target: target}
		case helms == nil:
			return nil, fmt.Errorf("release %s in namespace %s is hull's already", target.Name, target.Namespace)
		case len(h.Revisions) > 0 && !wasAdopted(*helms.Newest(), h.Release):
			return nil, fmt.Errorf("release %s in namespace %s is hull's already, and Helm's revision %d is no part of it",
				target.Name, target.Namespace, helms.Newest().Number)
		case len(h.Revisions) > 0:
			return c.finishAdoption(ctx)
		case helms.Newest().Status == release.Pending && !helms.Uninstalling:
			return nil, installerAtWork(helms)
		case helms.Newest().Status == release.Uninstalled:
			return nil, inspect.NotDeployed(helms)
		}
		return c.adopt(ctx, helms)
	})
}

// wasAdopted tells a revision that an unfinished adoption left in Helm's sight from one that Helm has made since.
func wasAdopted(helms release.Revision, head *release.Release) bool {
	copied := head.Find(helms.Number)
	return helms.Number <= head.Adopted && copied != nil && copied.Time.Equal(helms.Time)
}

// DrivenError refuses to adopt a release that another program would install again.
type DrivenError struct {
	object.Owner
	Driver release.Driver
}

func (e *DrivenError) Error() string {
	return fmt.Sprintf("%s drives release %s in namespace %s, and would install it again; release it there first: %s",
		e.Driver.Title, e.Name, e.Namespace, e.Driver.LetGo)
}

func installerAtWork(head *release.Release) error {
	return fmt.Errorf("revision %d of %s is pending: %s is at work on it, or was killed; wait for it, or clear it with %s rollback",
		head.Newest().Number, head.Name, head.Tool.Title, head.Tool.Name)
}

func (c *job) adopt(ctx context.Context, helms *release.Release) (*Result, error) {
	records, err := c.readHistory(ctx, helms)
	if err != nil {
		return nil, err
	}
	current := records[max(slices.IndexFunc(records, isDeployed), 0):]
	deployed, newest := current[0], records[len(records)-1]
	if !isDeployed(deployed) { // The newest attempt best describes what is running.
		deployed = newest
	}
	c.pkg = deployed.Revision.Package
	accumulateHoldings(current)
	kept := keptIn(records)
	steps, err := c.planMove(ctx, helms.Marks(), deployed, hold(newest.Content.Holdings, kept))
	if err != nil {
		return nil, err
	}
	if c.options.leavesTakenOver {
		steps = steps.Where(func(s *plan.Step) bool { return !s.Synced() })
	}
	if err := inspect.CheckCurrent(helms.Owner, steps.Views()); err != nil && !c.options.TakeOwnership {
		return nil, err
	}
	if driver := c.Driver(ctx, deployed, steps.Running()); driver.Name != "" && !c.options.Released {
		return nil, &DrivenError{helms.Owner, driver}
	}
	if target := helms.Marks().Namespace; target != helms.Namespace {
		return nil, fmt.Errorf("release %s has its objects in namespace %s, and hull keeps a record beside its objects; "+
			"move Helm's Secrets there first", helms.Name, document.Printable(target))
	}
	// What has lost its policy since only changes its marks. On record, the next change would delete it.
	kept = slices.DeleteFunc(kept, func(held release.Holding) bool {
		step := steps.Find(held.ID())
		return step == nil || !step.Running.Kept()
	})
	for _, record := range current {
		record.Content.Holdings = hold(record.Content.Holdings, kept)
	}
	records = records[max(len(records)-release.MaxHistory, 0):]
	if err := apply.CheckPermissions(ctx, c.Client, c.needs(steps)); err != nil {
		return nil, err
	}
	if deployed.Outcome, err = c.rehearse(ctx, steps, deployed); err != nil {
		return nil, err
	}
	result := c.changed(deployed.Revision.Number, steps)
	move := apply.Move{From: helms.Owner, To: c.history.Owner, Objects: steps.Running()}
	if err := move.Check(ctx, c.Client); err != nil || c.options.DryRun != "" {
		return result, err
	}

	// Helm can still upgrade objects that have hull's marks, so until the last step a crash leaves it a working release.
	return result, c.locked(ctx, func(ctx context.Context, w *store.Writer) error {
		if err := move.Make(ctx, w.Client()); err != nil {
			return err
		}
		if err := storeHistory(ctx, w, records, helms); err != nil {
			return err
		}
		return helm.Store{Client: w.Client()}.Hide(ctx, helms.Namespace, helms.Name)
	})
}

func (c *job) finishAdoption(ctx context.Context) (*Result, error) {
	result := c.changed(c.history.deployed.Revision.Number, nil)
	if c.options.DryRun != "" {
		return result, nil
	}
	return result, c.locked(ctx, func(ctx context.Context, w *store.Writer) error {
		return helm.Store{Client: w.Client()}.Hide(ctx, c.history.Namespace, c.history.Name)
	})
}

func isDeployed(record *release.Record) bool { return record.Revision.Status == release.Deployed }

// readHistory needs the deployed revision and those after it. An older one that cannot be read is left behind.
func (c *job) readHistory(ctx context.Context, helms *release.Release) (records []*release.Record, err error) {
	firstNeeded := cmp.Or(helms.Deployed(), helms.Newest()).Number
	for _, revision := range helms.Revisions {
		record, err := c.Load(ctx, helms, revision)
		if _, corrupt := errors.AsType[*release.CorruptError](err); corrupt && revision.Number < firstNeeded {
			c.Warn("%v", err)
			continue
		} else if err != nil {
			return nil, err
		}
		if record.Revision.Status == release.Pending {
			record.Revision.Status = release.Interrupted
		}
		records = append(records, record)
	}
	return records, nil
}

// accumulateHoldings has each revision hold what those before it did, since what a failed upgrade created is still there.
func accumulateHoldings(records []*release.Record) {
	var holdings []release.Holding
	for _, record := range records {
		holdings = hold(holdings, record.Content.Holdings)
		record.Content.Holdings = hold(holdings, hookHoldings(&record.Content))
	}
}

// keptIn returns the objects that Helm would have kept by their policy, had they left the chart.
func keptIn(records []*release.Record) (kept []release.Holding) {
	for _, record := range slices.Backward(records) {
		for _, o := range record.Content.Objects {
			if o.Kept() {
				kept = append(kept, release.Holding{Ref: o.Ref()})
			}
		}
	}
	return hold(nil, kept)
}

// planMove has a step for each of the holdings that runs, and is one tool's release's or the other's.
func (c *job) planMove(ctx context.Context, from object.Owner, deployed *release.Record, holdings []release.Holding) (plan.Plan, error) {
	live, err := c.ReadLive(ctx, from.Tool, deployed.Content.Objects, refsOf(holdings)...)
	if err != nil {
		return nil, err
	}
	views := live.Views(slices.Concat(object.Refs(deployed.Content.Objects), refsOf(holdings)), deployed, inspect.Scaled(live.Autoscalers))
	var steps plan.Plan
	for _, held := range holdings {
		v := views[held.ID()]
		owner, marked := v.Running.Owner()
		ours := marked && owner.Namespace == from.Namespace && owner.Name == from.Name
		switch {
		case v.Unreadable != nil:
			return nil, fmt.Errorf("%s cannot be read: %w", held.Ref, v.Unreadable)
		case marked && !ours && v.State.Exists():
			return nil, &plan.ForeignError{Ref: held.Ref, Owner: owner}
		case ours, v.Running.Exists() && !marked && (v.State.Exists() || v.Running.Annotation("helm.sh/hook") != ""):
			v.Package = v.State
			steps = append(steps, &plan.Step{Action: plan.Update, Ref: held.Ref, Views: v})
		}
	}
	return steps, nil
}

// rehearse learns from dry runs what the server makes of the manifest, which Helm did not record.
func (c *job) rehearse(ctx context.Context, all plan.Plan, deployed *release.Record) (release.Outcome, error) {
	steps := all.Where(func(s *plan.Step) bool { return s.State.Exists() && s.State.APIVersion() == s.Running.APIVersion() })
	accepted := make([]object.Object, len(steps))
	applier := c.newApplier(c.Client, all)
	applier.Lenient = deployed.Release.ClientSide()
	err := parallel.Each(steps, func(i int, step *plan.Step) (err error) {
		accepted[i], err = applier.Rehearse(ctx, step)
		return err
	})
	accepted = slices.DeleteFunc(accepted, func(o object.Object) bool { return !o.Exists() })
	return release.Outcome{Accepted: accepted, Holdings: deployed.Content.Holdings}, err
}

func storeHistory(ctx context.Context, w *store.Writer, records []*release.Record, helms *release.Release) error {
	revisions := make([]release.Revision, len(records))
	err := parallel.Each(records, func(i int, record *release.Record) (err error) {
		revisions[i] = record.Revision
		if revisions[i].Content, err = w.Put(ctx, record.Content); err == nil && record.Revision.Status == release.Deployed {
			revisions[i].Outcome, err = w.Put(ctx, record.Outcome)
		}
		return err
	})
	if err != nil {
		return err
	}
	return w.Update(ctx, func(head *release.Release) {
		head.Revisions = revisions
		head.Adopted = helms.Newest().Number
		head.ServerSide = helms.ServerSide
		head.Uninstalling = helms.Uninstalling
		head.Labels = helms.Labels
	})
}
