package deploy

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
)

func (c *job) revision(status release.Status, content release.Blob) release.Revision {
	return release.Revision{
		Number: c.history.NextNumber(), Status: status, Action: c.action, Package: c.pkg, Content: content,
		Description: c.options.Description, By: c.deployer.Actor, Time: time.Now().UTC().Truncate(time.Second),
	}
}

// putOutcome stores as much of an outcome as there is room for. A revision can do without one.
func (c *job) putOutcome(ctx context.Context, w *store.Writer, outcome release.Outcome) (release.Blob, error) {
	blob, err := w.PutWithin(ctx, outcome, c.options.HistoryMax)
	_, full := errors.AsType[store.QuotaError](err)
	if !full && !errors.Is(err, release.ErrTooLarge) {
		return blob, err
	}
	c.Warn("%v; so the server's answers are not on record, and drift has to infer them", err)
	if full {
		return release.Blob{}, nil
	}
	return w.Put(ctx, release.Outcome{Holdings: outcome.Holdings})
}

// renewAccepted stores the server's new answers for the deployed revision, and returns the edit that adopts them.
func (c *job) renewAccepted(ctx context.Context, w *store.Writer, written map[object.ID]apply.Written) (func(*release.Release), error) {
	if len(written) == 0 {
		return unchanged, nil
	}
	ctx, cancel := afterward(ctx)
	defer cancel()
	deployed := c.history.deployed
	accepted := renewed(deployed.Content.Objects, deployed.Outcome.Accepted, written)
	outcome, err := c.putOutcome(ctx, w, release.Outcome{Accepted: accepted, Holdings: deployed.Holdings()})
	if err != nil || outcome.ID == "" {
		return unchanged, err
	}
	return func(head *release.Release) { head.Deployed().Outcome = outcome }, nil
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

func supersede(head *release.Release) {
	if deployed := head.Deployed(); deployed != nil {
		deployed.Status = release.Superseded
	}
}

// withHooks adds the objects of the content's hooks to the holdings, and those that earlier hooks left.
func (c *rollout) withHooks(holdings []release.Holding, left ...release.Holding) []release.Holding {
	holdings = hold(holdings, slices.Concat(hookHoldings(&c.content), left))
	return c.steps.Remembering(holdings, c.history.newest.Holdings())
}

// hold adds the objects that are not held yet.
func hold(holdings, more []release.Holding) []release.Holding {
	holdings = slices.Clone(holdings)
	held := map[object.ID]bool{}
	for _, holding := range holdings {
		held[holding.ID()] = true
	}
	for _, holding := range more {
		if !held[holding.ID()] {
			held[holding.ID()] = true
			holdings = append(holdings, release.Holding{Ref: holding.Ref, Hook: holding.Hook})
		}
	}
	return holdings
}

func hookHoldings(content *release.Content) []release.Holding {
	var holdings []release.Holding
	for _, o := range content.HookObjects() {
		holdings = append(holdings, release.Holding{Ref: o.Ref(), Hook: true})
	}
	return holdings
}

func refsOf(holdings []release.Holding) []object.Ref {
	refs := make([]object.Ref, len(holdings))
	for i, holding := range holdings {
		refs[i] = holding.Ref
	}
	return refs
}
