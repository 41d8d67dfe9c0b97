package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/apply"
	"hull.dev/hull/internal/helmrelease"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/parallel"
	"hull.dev/hull/internal/plan"
	"hull.dev/hull/internal/release"
)

// Adopt makes one of Helm's releases hull's, with its values and history. It
// changes only the marks of its objects. Run again, it finishes what it began.
func (d *Deployer) Adopt(ctx context.Context, target Target, options Options) (*Result, error) {
	return perform(ctx, d, func(ctx context.Context, r *run) (*Result, error) {
		r.wholeHistory = true
		h, err := r.openOwn(ctx, target, options)
		if err != nil {
			return nil, err
		}
		helms, err := r.helmHead(ctx, target)
		if err != nil {
			return nil, err
		}
		c := &change{run: r, history: h, options: options, action: release.Adopt, pkg: h.deployed.Revision.Package}
		switch {
		case helms == nil && h.Adopted > 0:
			return c.leave(ctx)
		case helms == nil && len(h.Revisions) == 0:
			return nil, &NotFoundError{target}
		case helms == nil:
			return nil, fmt.Errorf("release %s in namespace %s is hull's already", target.Name, target.Namespace)
		case len(h.Revisions) > 0 && !wasAdopted(*helms.Newest(), h.Release):
			return nil, fmt.Errorf("release %s in namespace %s is hull's already, and Helm's revision %d is no part of it", target.Name, target.Namespace, helms.Newest().Number)
		case len(h.Revisions) > 0:
			return c.finishAdoption(ctx)
		case helms.Newest().Status == release.Pending:
			return nil, helmAtWork(helms)
		case helms.Deployed() == nil:
			return nil, notDeployed(helms)
		}
		return c.adopt(ctx, helms)
	})
}

// wasAdopted tells a revision that an unfinished adoption left in Helm's sight from one that Helm has made since.
func wasAdopted(helms release.Revision, head *release.Release) bool {
	copied := head.Find(helms.Number)
	return helms.Number <= head.Adopted && copied != nil && copied.Time.Equal(helms.Time)
}

func helmAtWork(helms *release.Release) error {
	return fmt.Errorf("revision %d of %s is pending: Helm is at work on it, or was killed; wait for it, or clear it with helm rollback", helms.Newest().Number, helms.Name)
}

func (c *change) adopt(ctx context.Context, helms *release.Release) (*Result, error) {
	records, deployed, err := c.readHistory(ctx, helms)
	if err != nil {
		return nil, err
	}
	c.pkg, c.content = deployed.Revision.Package, deployed.Content
	newest := records[len(records)-1]
	if c.steps, err = c.belongings(ctx, helms.Owner, deployed, newest.Content.Holdings); err != nil {
		return nil, err
	}
	if err := apply.CheckPermissions(ctx, c.client, c.needs(c.steps)); err != nil {
		return nil, err
	}
	if deployed.Outcome, err = c.rehearse(ctx, deployed); err != nil {
		return nil, err
	}
	if err := c.takeAll(ctx, c.client, object.Helm, true); err != nil || c.options.DryRun != "" {
		return c.result(deployed.Revision.Number, true), err
	}

	// Helm can still upgrade objects that have hull's marks, so until the last step a crash leaves it a working release.
	return c.result(deployed.Revision.Number, true), c.locked(ctx, func(ctx context.Context, w *release.Writer) error {
		if err := c.takeAll(ctx, w.Client(), object.Helm, false); err != nil {
			return err
		}
		if err := storeHistory(ctx, w, records, helms.Newest().Number); err != nil {
			return err
		}
		return helmrelease.Store{Client: w.Client()}.Hide(ctx, helms.Namespace, helms.Name)
	})
}

func (c *change) finishAdoption(ctx context.Context) (*Result, error) {
	result := c.result(c.history.deployed.Revision.Number, true)
	if c.options.DryRun != "" {
		return result, nil
	}
	return result, c.locked(ctx, func(ctx context.Context, w *release.Writer) error {
		return helmrelease.Store{Client: w.Client()}.Hide(ctx, c.history.Namespace, c.history.Name)
	})
}

// readHistory needs the deployed revision and those after it. An older one that cannot be read is left behind.
func (c *change) readHistory(ctx context.Context, helms *release.Release) (records []*release.Record, deployed *release.Record, err error) {
	var holdings []release.Holding
	for _, revision := range helms.Revisions {
		record, err := c.load(ctx, helms, revision)
		if _, corrupt := errors.AsType[*release.CorruptError](err); corrupt && revision.Number < helms.Deployed().Number {
			c.warn("%v", err)
			continue
		} else if err != nil {
			return nil, nil, err
		}
		if record.Revision.Status == release.Pending {
			record.Revision.Status = release.Interrupted
		}
		if revision.Status == release.Deployed {
			deployed = record
		}
		// What a failed upgrade created is still there, so each revision since the deployed one adds to the holdings.
		if deployed != nil {
			holdings = addHoldings(holdings, object.Refs(record.Content.Objects), false)
			record.Content.Holdings = addHoldings(slices.Clone(holdings), object.Refs(record.Content.HookObjects()), true)
		}
		records = append(records, record)
	}
	return records[max(len(records)-release.MaxHistory, 0):], deployed, nil
}

// belongings has a step for each of the holdings that runs, and is one tool's release's or the other's.
func (c *change) belongings(ctx context.Context, from object.Owner, deployed *release.Record, holdings []release.Holding) (plan.Plan, error) {
	s, err := c.survey(ctx, from.Tool, deployed.Content.Objects, refsOf(holdings)...)
	if err != nil {
		return nil, err
	}
	views := s.views(slices.Concat(object.Refs(deployed.Content.Objects), refsOf(holdings)), deployed, scaled(s.autoscalers))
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
func (c *change) rehearse(ctx context.Context, deployed *release.Record) (release.Outcome, error) {
	steps := c.steps.Where(func(s *plan.Step) bool { return s.State.Exists() && s.State.APIVersion() == s.Running.APIVersion() })
	accepted := make([]object.Object, len(steps))
	err := parallel.Each(steps, func(i int, step *plan.Step) (err error) {
		accepted[i], err = c.applier(c.client).Rehearse(ctx, step)
		return err
	})
	return release.Outcome{Accepted: slices.DeleteFunc(accepted, func(o object.Object) bool { return !o.Exists() }), Holdings: deployed.Content.Holdings}, err
}

// takeAll moves the steps' objects from one tool's release to the other's.
func (c *change) takeAll(ctx context.Context, client *kube.Client, from object.Tool, dryRun bool) error {
	applier := c.applier(client)
	if from == object.Hull {
		applier.Owner.Tool = object.Helm
	}
	return parallel.Each(c.steps, func(_ int, step *plan.Step) error { return applier.TakeFrom(ctx, from, step.Running, dryRun) })
}

func storeHistory(ctx context.Context, w *release.Writer, records []*release.Record, adopted int) error {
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
	return w.Update(ctx, func(head *release.Release) { head.Revisions, head.Adopted = revisions, adopted })
}
