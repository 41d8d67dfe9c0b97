package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/drift/pods"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/applied"
	"hull.dev/hull/internal/sys/parallel"
)

// Reconciliation is what came of one release, of many that had drifted.
type Reconciliation struct {
	object.Owner
	// Results has one for a release, and one for each object of a tool that keeps no record.
	Results []*Result
	// Left are the objects with drift that were not touched: a release's beyond
	// its namespace, or those of a tool with no record that were not named.
	Left []object.Ref
	// NeedSync are the objects with drift that have no state, so that only their tool can put them back.
	NeedSync []object.Ref
	Err      error
}

// ReconcileAll undoes the drift of a scope. Anyone with a namespace can plant
// a record there, so each release may write only in the namespace that stores it.
func (d *Deployer) ReconcileAll(ctx context.Context, scope inspect.Scope, options Options) ([]Reconciliation, error) {
	const atOnce = 8
	// Passing the selectors as --fail-on has DriftAll refuse one that can match nothing.
	comparing := options.Drift
	comparing.FailOn = comparing.Only
	lists := &inspect.PodLists{}
	report, err := d.DriftAllWith(ctx, scope, comparing, lists)
	_, matchesNothing := errors.AsType[*drift.FailOnError](err)
	if report == nil || matchesNothing {
		return nil, asSelectorError(err)
	}
	if why := report.PodsUnchecked(); why != "" {
		d.Observer.Note(inspect.PodsUncheckedNote(why))
	}
	if !options.Drift.Strict {
		adviseOfAdditions(d.Observer, report.Releases)
	}
	var drifted []drift.Release
	for _, found := range report.Releases {
		if found.OutdatedBy != nil {
			d.Observer.Warn(fmt.Sprintf("skipped %s in namespace %s, whose record is outdated: %s",
				found.Name, found.Namespace, found.OutdatedBy))
		} else if len(found.Undoable)+len(found.WithoutState())+len(found.ToRestart)+found.Summary.Unknown > 0 {
			drifted = append(drifted, found)
		}
	}
	quiet := *d // The advice above is given once, and not again for each release.
	quiet.Observer = withoutAdvice{d.Observer}
	all := make([]Reconciliation, len(drifted))
	_ = parallel.Some(atOnce, drifted, func(i int, found drift.Release) error {
		all[i].Owner = found.Owner()
		if found.ManagedBy.Recordless {
			quiet.reconcileNamed(ctx, &all[i], found, options, lists)
		} else {
			quiet.reconcileConfined(ctx, &all[i], found, options, lists)
		}
		return nil
	})
	return all, err
}

// adviseOfAdditions says what stays of that which was added by hand.
func adviseOfAdditions(observer inspect.Observer, releases []drift.Release) {
	hasFields := false
	for _, found := range releases {
		withoutState := found.WithoutState()
		for _, addition := range found.Additions {
			if slices.Contains(withoutState, addition.Ref) {
				continue // --strict would not remove it.
			}
			if addition.Workload == nil {
				hasFields = true
			} else {
				observer.Advise(inspect.EphemeralStays, "The ephemeral container in "+addition.String()+" stays")
			}
		}
	}
	if hasFields {
		observer.Advise(inspect.AdditionsStay, "Fields that were added by hand stay")
	}
}

// withoutAdvice passes on all but the advice of adviseOfAdditions.
type withoutAdvice struct {
	inspect.Observer
}

func (w withoutAdvice) Advise(topic inspect.Topic, text string) {
	if topic != inspect.AdditionsStay && topic != inspect.EphemeralStays {
		w.Observer.Advise(topic, text)
	}
}

// reconcileConfined reconciles those of a release's objects that are in its own namespace.
func (d *Deployer) reconcileConfined(
	ctx context.Context, into *Reconciliation, found drift.Release, options Options, lists *inspect.PodLists,
) {
	within := func(ref object.Ref) bool { return ref.Namespace == found.Namespace }
	drifted := slices.Clone(found.Undoable)
	for _, restart := range found.ToRestart {
		if !slices.Contains(drifted, restart.Ref) {
			drifted = append(drifted, restart.Ref)
		}
	}
	into.Left = slices.DeleteFunc(slices.Clone(drifted), within)
	if len(into.Left) == len(drifted) && found.Summary.Unknown == 0 {
		return
	}
	confined := *d
	confined.Client = d.Client.Confined(found.Namespace)
	result, err := confined.reconcileWithin(ctx, inspect.Target{Namespace: found.Namespace, Name: found.Name}, options, lists, within)
	into.add(result, err)
}

func (r *Reconciliation) add(result *Result, err error) {
	r.Err = errors.Join(r.Err, err)
	if result == nil {
		return
	}
	if result.Changed || len(result.NeedsRestart) > 0 {
		r.Results = append(r.Results, result)
	}
}

// reconcileNamed is for a tool that keeps no record. It restores only the objects that the user has named.
func (d *Deployer) reconcileNamed(
	ctx context.Context, into *Reconciliation, found drift.Release, options Options, lists *inspect.PodLists,
) {
	options.Drift.Policy = found.Policy
	withoutState := found.WithoutState()
	for _, ref := range withoutState {
		if options.Drift.Only.Names(ref.ID()) {
			into.add(nil, noState(ref, into.Tool))
		} else {
			into.NeedSync = append(into.NeedSync, ref)
		}
	}
	for _, ref := range found.Undoable {
		switch {
		case slices.Contains(withoutState, ref):
		case options.Drift.Only.Names(ref.ID()):
			into.add(d.reconcileApplied(ctx, into.Owner, ref, options, lists))
		default:
			into.Left = append(into.Left, ref)
		}
	}
	hasPods := slices.ContainsFunc(found.Members, func(ref object.Ref) bool { return pods.IsWorkload(ref.ID()) })
	mayNeedRestart := len(into.Results)+len(found.ToRestart) > 0
	if hasPods && mayNeedRestart {
		options.Restart = options.Restart && into.Err == nil // The new pods might read an edit that could not be put back.
		result, err := d.restartApplied(ctx, applied.Group{Owner: into.Owner, Refs: found.Members}, options, lists)
		if result != nil && len(into.Results) > 0 { // It follows from the objects that were put back, so it goes with the last.
			last := into.Results[len(into.Results)-1]
			last.Restarted, last.NeedsRestart, last.RestartLine = result.Restarted, result.NeedsRestart, result.RestartLine
			result = nil
		}
		into.add(result, err)
	}
}

func noState(ref object.Ref, tool object.Tool) error {
	return fmt.Errorf("%s has no state on record, so only %s can put it back", ref, tool.Title)
}

// reconcileApplied puts one object back as its last-applied annotation has it.
func (d *Deployer) reconcileApplied(
	ctx context.Context, owner object.Owner, ref object.Ref, options Options, lists *inspect.PodLists,
) (*Result, error) {
	return perform(ctx, d, func(ctx context.Context, r *Run) (*Result, error) {
		running, err := r.Client.Get(ctx, ref)
		if err != nil {
			return nil, err
		}
		state := applied.StateOf(running, owner.Tool)
		if !state.Exists() {
			return nil, noState(ref, owner.Tool)
		}
		// The annotation serves as a history of one revision, which is never stored.
		head := &release.Release{Owner: owner, Revisions: []release.Revision{{Status: release.Deployed}}}
		record := &release.Record{Release: head, Content: release.Content{Objects: []object.Object{state}}}
		record.Content.Teach(r.Masker)
		c := onDeployed(release.Reconcile, &History{Release: head, deployed: record, newest: record}, options)
		c.fieldManager = applied.WriterOf(running)
		return reconcile(ctx, r, c, nil, lists)
	})
}
