package deploy

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

// proposeRepair is [Propose] for a reconcile. Unplanned is the error of the objects that have no step, such as one
// that cannot be read. It does not stop the others.
func proposeRepair(ctx context.Context, r *Run, c Change, leftOver []object.Ref, lists *inspect.PodLists) (_ repair, unplanned, err error) {
	r.Client.Expect(c.Content.Objects)
	options := r.driftOptions(c)
	var situation plan.Situation
	err = parallel.All(
		func() (err error) {
			situation, err = readSituation(ctx, r, c, c.Content, deletable(leftOver, options))
			return err
		},
		func() error { return r.ListPods(ctx, lists, c.Content.Objects) })
	if err != nil {
		return repair{}, nil, err
	}
	views := slices.Collect(maps.Values(situation.Views))
	if err := inspect.CheckCurrent(c.History.Owner, views); err != nil {
		return repair{}, nil, err
	}
	r.WarnEach(options.PrefixWarnings(views))

	c = underDriver(ctx, r, c, views)
	options = r.driftOptions(c)
	situation.Drift = options
	steps, unplanned := plan.Repair(situation)
	steps = steps.Keeping(leftOverToKeep(steps, c.History, options))
	for _, step := range steps.Only(plan.Keep) {
		r.Warn("%s, which a failed revision has left, stays: %s", step.Ref, step.Reason)
	}

	if only := options.Only; len(only) > 0 {
		ids := slices.Collect(maps.Keys(situation.Views))
		if _, err := only.Among(ids).CheckFailOn(views); err != nil {
			return repair{}, nil, asSelectorError(err)
		}
		steps = steps.Where(func(s *plan.Step) bool { return only.Covers(s.Ref) })
	}
	hasAdditions := func(s *plan.Step) bool { return s.Own() && len(drift.Examine(s.Views, options).AddedByHand()) > 0 }
	if !options.Strict && slices.ContainsFunc(steps, hasAdditions) {
		r.Advise(inspect.AdditionsStay, "Fields that were added by hand stay")
	}
	c.Steps = steps
	selectsObject := slices.ContainsFunc(slices.Concat(object.Refs(c.Content.Objects), leftOver), options.Only.Covers)
	return repair{Change: c, pods: lists, views: views, selectsObject: selectsObject}, unplanned, nil
}

// underDriver makes a repair act as the program that drives the release would: under its field manager, and leaving what it ignores.
func underDriver(ctx context.Context, r *Run, c Change, views []drift.Views) Change {
	driver := r.Driver(ctx, c.History.deployed, inspect.RunningOf(views))
	c.fieldManager = cmp.Or(c.fieldManager, driver.Manager)
	policy, unevaluated := r.DriverPolicy(ctx, driver)
	for _, rule := range unevaluated {
		r.Warn("hull cannot evaluate this rule, so it accepts nothing: %s", rule)
	}
	c.Options.Drift.Policy = slices.Concat(c.Options.Drift.Policy, policy)
	return c
}

// deletable returns the left-over objects that the user has selected as a whole, and that are not ignored.
func deletable(leftOver []object.Ref, options drift.Options) []release.InventoryEntry {
	var entries []release.InventoryEntry
	for _, ref := range leftOver {
		selected := len(options.Only) == 0 || options.Only.Patterns(ref.ID()).Match(nil)
		if selected && !drift.Examine(drift.Views{Running: ref.Object()}, options).LeavesMissing() {
			entries = append(entries, release.InventoryEntry{Ref: ref})
		}
	}
	return entries
}

// leftOverToKeep returns the objects of a failed revision that are not safe to delete, each with the reason.
// These reasons do not count for an object that the user has named.
func leftOverToKeep(steps plan.Plan, h *History, options drift.Options) map[object.ID]string {
	reasons := map[object.ID]string{}
	for _, step := range steps.Only(plan.Delete) {
		id := step.Ref.ID()
		created, _ := time.Parse(time.RFC3339, step.Running.Created())
		switch {
		case options.Only.Names(id):
		case created.Before(h.Attempts()[0].Time):
			reasons[id] = "it was there before that revision"
		case someDriftStays(steps, options):
			reasons[id] = "ignored or accepted drift may refer to it"
		}
	}
	return reasons
}

// someDriftStays reports whether a selector or a policy keeps the reconcile from undoing all drift.
func someDriftStays(steps plan.Plan, options drift.Options) bool {
	views := steps.Where((*plan.Step).Own).Views()
	unrestricted := options
	unrestricted.Ignore, unrestricted.Only, unrestricted.Policy = nil, nil, nil
	return drift.Compare(views, unrestricted).Summary.ClusterDrift > drift.Compare(views, options).Summary.ClusterDrift
}

// asSelectorError rewords the error of a --fail-on that can match nothing, for a reconcile's selector that can match nothing.
// The two are checked by the same code.
func asSelectorError(err error) error {
	if never, ok := errors.AsType[*drift.FailOnError](err); ok {
		return errors.New(document.Printable(never.Selector + " selects nothing: " + never.Reason))
	}
	return err
}
