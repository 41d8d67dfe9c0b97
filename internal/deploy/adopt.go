package deploy

import (
	"context"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/sys/parallel"
)

// Adopt makes one of Helm's releases hull's, with its values and history. Of the objects it changes only
// the labels, annotations and field manager that name their owner. Run again, it finishes what it began.
func (d *Deployer) Adopt(ctx context.Context, target inspect.Target, options Options) (*Result, error) {
	return perform(ctx, d, func(ctx context.Context, r *Run) (*Result, error) {
		h, err := openOwnHistory(ctx, r, target, options)
		if err != nil {
			return nil, err
		}
		helms, err := helm.Store{Client: r.Client}.Get(ctx, target.Namespace, target.Name)
		if err != nil {
			return nil, err
		}
		if err := checkAdoptable(h.Release, helms, target); err != nil {
			return nil, err
		}

		c := onDeployed(release.Adopt, h, options)
		switch {
		case helms == nil:
			return doNothing(ctx, r, c)
		case len(h.Revisions) > 0:
			return finishAdoption(ctx, r, c)
		}
		return adopt(ctx, r, c, helms)
	})
}

// checkAdoptable compares hull's record with Helm's, which is nil if there is none.
// It accepts a release that only Helm has, and one whose adoption is half-way or finished.
func checkAdoptable(ours, helms *release.Release, target inspect.Target) error {
	isOurs := len(ours.Revisions) > 0
	switch {
	case helms == nil && ours.Adopted > 0:
		return nil
	case helms == nil && !isOurs:
		return &inspect.NotFoundError{Target: target}
	case helms == nil:
		return fmt.Errorf("release %s in namespace %s is hull's already", target.Name, target.Namespace)
	case isOurs && wasAdopted(*helms.Newest(), ours):
		return nil
	case isOurs:
		return fmt.Errorf("release %s in namespace %s is hull's already, and Helm's revision %d is no part of it",
			target.Name, target.Namespace, helms.Newest().Number)
	case helms.Newest().Status == release.Pending && !helms.Uninstalling:
		return installerAtWork(helms)
	case helms.Newest().Status == release.Uninstalled:
		return inspect.NotDeployed(helms)
	}
	return nil
}

// wasAdopted reports whether hull's record has a copy of Helm's revision. If not, Helm has made that revision since the adoption.
func wasAdopted(helms release.Revision, ours *release.Release) bool {
	copied := ours.Find(helms.Number)
	if copied == nil || helms.Number > ours.Adopted {
		return false
	}
	return copied.Time.Equal(helms.Time)
}

// DrivenError refuses to adopt a release that another program, such as Flux, would install again with Helm.
type DrivenError struct {
	object.Owner
	Driver release.Driver
}

func (e *DrivenError) Error() string {
	return fmt.Sprintf("%s drives release %s in namespace %s, and would install it again; release it there first: %s",
		e.Driver.Title, e.Name, e.Namespace, e.Driver.HowToRelease)
}

func adopt(ctx context.Context, r *Run, c Change, helms *release.Release) (*Result, error) {
	records, err := readHelmHistory(ctx, r, helms)
	if err != nil {
		return nil, err
	}
	state, current := currentRecords(records)
	newest := records[len(records)-1]
	c.Package = state.Revision.Package
	accumulateInventories(current)

	kept := keptByHelm(records)
	steps, err := planMove(ctx, r, helms.Marks(), state, withEntries(newest.Content.Inventory, kept))
	if err != nil {
		return nil, err
	}
	if c.Options.skipsTakenOver {
		steps = steps.Where(func(s *plan.Step) bool { return !s.Synced() })
	}
	if err := checkAdoption(ctx, r, c, state, steps); err != nil {
		return nil, err
	}
	// A kept object that has since lost its keep policy gets hull's marks, but stays out of the inventory: the next upgrade would prune it.
	kept = slices.DeleteFunc(kept, func(entry release.InventoryEntry) bool {
		step := steps.Find(entry.ID())
		return step == nil || !step.Running.HasKeepPolicy()
	})
	for _, record := range current {
		record.Content.Inventory = withEntries(record.Content.Inventory, kept)
	}
	if state.Outcome, err = dryRunOutcome(ctx, r, c, state, steps); err != nil {
		return nil, err
	}

	result := resultOf(r, c, state.Revision.Number, steps)
	move := apply.Move{From: helms.Owner, To: c.History.Owner, Objects: steps.Running()}
	if err := move.Check(ctx, r.Client); err != nil {
		return result, err
	}
	if c.Options.isDryRun() {
		return result, nil
	}
	// Helm can still upgrade objects that have hull's marks, so until the last step a crash leaves it a working release.
	err = withLock(ctx, r, c, func(ctx context.Context, w *store.Writer) error {
		if err := move.Make(ctx, w.Client()); err != nil {
			return err
		}
		if err := storeHelmHistory(ctx, w, records, helms); err != nil {
			return err
		}
		return helm.Store{Client: w.Client()}.Hide(ctx, helms.Namespace, helms.Name)
	})
	return result, err
}

// checkAdoption refuses a release whose objects another tool would go on writing, or that hull may not or cannot manage.
func checkAdoption(ctx context.Context, r *Run, c Change, state *release.Record, steps plan.Plan) error {
	helms := state.Release
	if !c.Options.TakeOwnership {
		if err := inspect.CheckCurrent(helms.Owner, steps.Views()); err != nil {
			return err
		}
	}
	driver := r.Driver(ctx, state, steps.Running())
	if driver.Name != "" && !c.Options.Released {
		return &DrivenError{helms.Owner, driver}
	}
	if target := helms.Marks().Namespace; target != helms.Namespace {
		return fmt.Errorf("release %s has its objects in namespace %s, and hull keeps a record beside its objects; "+
			"move Helm's Secrets there first", helms.Name, document.Printable(target))
	}
	return checkPermissions(ctx, r, c, steps)
}

// finishAdoption does the last step of an adoption that was cut off: it hides Helm's records.
func finishAdoption(ctx context.Context, r *Run, c Change) (*Result, error) {
	result := resultOf(r, c, c.History.deployed.Revision.Number, nil)
	if c.Options.isDryRun() {
		return result, nil
	}
	err := withLock(ctx, r, c, func(ctx context.Context, w *store.Writer) error {
		return helm.Store{Client: w.Client()}.Hide(ctx, c.History.Namespace, c.History.Name)
	})
	return result, err
}

// planMove has a step for each object of the inventory that is running, and that belongs to the release under either tool.
func planMove(
	ctx context.Context, r *Run, from object.Owner, state *release.Record, inventory []release.InventoryEntry,
) (plan.Plan, error) {
	live, err := r.ReadLive(ctx, from.Tool, state.Content.Objects, refsOf(inventory)...)
	if err != nil {
		return nil, err
	}
	refs := slices.Concat(object.Refs(state.Content.Objects), refsOf(inventory))
	views := live.Views(refs, state, inspect.Scaled(live.Autoscalers))
	var steps plan.Plan
	for _, entry := range inventory {
		v := views[entry.ID()]
		moves, err := shouldMove(entry.Ref, v, from)
		if err != nil {
			return nil, err
		}
		if moves {
			v.Package = v.State
			steps = append(steps, &plan.Step{Action: plan.Update, Ref: entry.Ref, Views: v})
		}
	}
	return steps, nil
}

// shouldMove reports whether an object changes tools with its release. It refuses an object of the manifest that another release owns.
func shouldMove(ref object.Ref, v drift.Views, from object.Owner) (bool, error) {
	if v.Unreadable != nil {
		return false, fmt.Errorf("%s cannot be read: %w", ref, v.Unreadable)
	}
	if !v.Running.Exists() {
		return false, nil
	}
	owner, marked := v.Running.Owner()
	switch {
	case !marked: // An edit can strip the marks, and Helm puts none on a hook's objects.
		return v.State.Exists() || v.Running.Annotation("helm.sh/hook") != "", nil
	case owner.Namespace == from.Namespace && owner.Name == from.Name:
		return true, nil
	case v.State.Exists():
		return false, &plan.ForeignError{Ref: ref, Owner: owner}
	}
	return false, nil
}

// dryRunOutcome learns from dry runs what the server makes of each manifest. Drift needs those accepted forms, and Helm records none.
func dryRunOutcome(ctx context.Context, r *Run, c Change, state *release.Record, all plan.Plan) (release.Outcome, error) {
	steps := all.Where(func(s *plan.Step) bool { return s.State.Exists() && s.State.APIVersion() == s.Running.APIVersion() })
	accepted := make([]object.Object, len(steps))
	applier := r.applier(c, all)
	applier.Lenient = state.Release.ClientSide()
	err := parallel.Each(steps, func(i int, step *plan.Step) (err error) {
		accepted[i], err = applier.DryRunAccepted(ctx, step)
		return err
	})
	accepted = slices.DeleteFunc(accepted, func(o object.Object) bool { return !o.Exists() })
	return release.Outcome{Accepted: accepted, Inventory: state.Content.Inventory}, err
}
