package deploy

import (
	"context"
	"errors"
	"maps"
	"slices"

	"hull.dev/hull/internal/apply"
	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/plan"
	"hull.dev/hull/internal/release"
)

// change is a revision in the making.
type change struct {
	*run
	history *history
	options Options
	action  release.Action
	pkg     release.Package
	content release.Content

	steps plan.Plan
	// leftovers are the objects of earlier hooks that are still there.
	leftovers []release.Holding
	// newNamespace says that the release's namespace has yet to be created.
	newNamespace bool
	// expected is what a saved plan showed, or nil.
	expected map[string]string
}

// decide plans how to get from the deployed revision, and whatever later runs left, to the content.
func (c *change) decide(ctx context.Context) error {
	hookRefs := refsOf(c.history.holdings(true))
	situation, s, err := c.situation(ctx, c.content, c.history.deployed, c.history.holdings(false), hookRefs...)
	if err != nil {
		return err
	}
	situation.Rewrite = c.history.Unsettled()
	c.leftovers = slices.DeleteFunc(c.history.holdings(true), func(held release.Holding) bool { return s.readings[held.Ref] == kube.Reading{} })
	c.steps, err = plan.Make(situation)
	c.keepOwnNamespace()
	// Helm leaves an existing CRD alone, so charts ship CRDs that are others' too, often older
	// ones. A chart's is applied over another only when the chart itself has changed it.
	for _, step := range c.steps.Only(plan.Update) {
		if step.Shared && c.pkg.Chart && (!step.State.Exists() || document.Equal(step.State.Node, step.Package.Node)) {
			step.Action = plan.None
		}
	}
	return err
}

func (c *change) keepOwnNamespace() {
	for _, step := range c.ownNamespace().Only(plan.Delete) {
		step.Action, step.Reason = plan.Keep, "it holds the release's record"
	}
}

// situation surveys what is wanted and what is held, for a plan to be made from.
func (c *change) situation(ctx context.Context, wanted release.Content, state *release.Record, holdings []release.Holding, others ...object.Ref) (plan.Situation, *survey, error) {
	objects := slices.Concat(wanted.CRDs, wanted.Objects)
	s, err := c.survey(ctx, c.history.Tool, slices.Concat(objects, state.Content.Objects), slices.Concat(refsOf(holdings), others)...)
	if err != nil {
		return plan.Situation{}, nil, err
	}

	// It is the autoscalers after the change that have a say in it.
	autoscalers := maps.Clone(s.autoscalers)
	for _, held := range holdings {
		delete(autoscalers, held.ID())
		if _, err := c.client.Resolve(ctx, held.APIVersion, held.Kind); isGone(err) {
			c.note("%s counts as gone: %v.", held.Ref, err)
		}
	}
	for _, o := range objects {
		if object.Autoscaler.Is(o) {
			autoscalers[o.ID()] = o
		}
	}
	return plan.Situation{
		Owner: c.history.Owner, Objects: wanted.Objects, CRDs: wanted.CRDs, Holdings: holdings,
		Views:         s.views(slices.Concat(object.Refs(objects), refsOf(holdings)), state, scaled(autoscalers)),
		TakeOwnership: c.options.TakeOwnership, DeleteData: c.options.DeleteData, Drift: c.applier(c.client).Drift,
	}, s, nil
}

// isGone reports whether a kind is served in no version at all.
func isGone(err error) bool {
	missing, ok := errors.AsType[*kube.NotServedError](err)
	return ok && missing.Instead == nil
}

func (c *change) applier(client *kube.Client) *apply.Applier {
	options := c.options.Drift
	options.Tool = c.history.Tool
	return &apply.Applier{Client: client, Owner: c.history.Owner, Drift: options, Wait: c.waitOptions(c.options.Timeout, options.Tool.Selector())}
}

// withHooks adds the objects of hooks, old and new, to the holdings.
func (c *change) withHooks(holdings []release.Holding) []release.Holding {
	return addHoldings(holdings, slices.Concat(object.Refs(c.content.HookObjects()), refsOf(c.leftovers)), true)
}

// addHoldings adds the objects that are not held yet.
func addHoldings(holdings []release.Holding, refs []object.Ref, hook bool) []release.Holding {
	held := map[object.ID]bool{}
	for _, holding := range holdings {
		held[holding.ID()] = true
	}
	for _, ref := range refs {
		if !held[ref.ID()] {
			held[ref.ID()], holdings = true, append(holdings, release.Holding{Ref: ref, Hook: hook})
		}
	}
	return holdings
}

// locked does some work under the release's lock.
func (c *change) locked(ctx context.Context, work func(context.Context, *release.Writer) error) error {
	w, err := c.lock(ctx, c.history, c.action)
	if err != nil {
		return err
	}
	defer w.Abandon()
	if err = work(w.While(ctx), w); errors.Is(err, release.ErrLockLost) {
		return err
	}
	return errors.Join(err, c.unlock(ctx, w, unchanged))
}
