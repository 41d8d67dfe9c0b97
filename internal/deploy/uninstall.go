package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/release/store"
)

// Uninstall deletes the release's objects, and then its record. As long as an object
// can be neither deleted nor seen to be gone, the record stays.
//
// What Argo CD or Flux has taken over stays, and no hook runs then, since the application lives on.
func (d *Deployer) Uninstall(ctx context.Context, target inspect.Target, options Options) (*Result, error) {
	return performDespiteLoss(ctx, d, func(ctx context.Context, r *Run) (*Result, error) {
		c, takeover, err := proposeUninstall(ctx, r, target, options)
		if err != nil {
			return nil, err
		}
		if err := checkSavedUninstall(ctx, r, c); err != nil {
			return nil, err
		}
		j := newJournal(c)
		if !options.isDryRun() {
			if err := executeUninstall(ctx, r, c, j); err != nil {
				return nil, err
			}
		}
		result := resultOf(r, c, c.History.deployed.Revision.Number, j.Steps)
		result.OutdatedBy = takeover
		return result, nil
	})
}

// PlanUninstall works out an uninstall, even of a release that is Helm's, and writes nothing.
func (d *Deployer) PlanUninstall(ctx context.Context, request PlanRequest) (*Planned, error) {
	request.DryRun, request.Adopt = ClientDryRun, true
	return performDespiteLoss(ctx, d.silent(), func(ctx context.Context, r *Run) (*Planned, error) {
		c, takeover, err := proposeUninstall(ctx, r, request.Target, request.Options)
		if err != nil {
			return nil, err
		}
		revision := c.History.latest().Revision
		planned := &Planned{Outdated: takeover != nil, Preview: plan.Preview{
			Name: request.Name, Namespace: request.Namespace, ManagedBy: c.History.Tool, Action: release.Uninstall, Changed: true,
			Revision: revision.Number, Package: revision.Package, Hooks: []plan.Hook{}, HookChanges: []plan.Resource{},
		}}
		for _, step := range c.Steps {
			resource := plan.Resource{Ref: step.Ref, Action: step.Action, Reason: r.Masker.Text(step.Reason)}
			planned.Resources = append(planned.Resources, resource)
			if step.Action == plan.Delete {
				planned.Summary.Destroy++
				planned.MatchesFailOn = planned.MatchesFailOn || request.Drift.FailOn.Covers(step.Ref)
			}
		}
		if !request.ForApply {
			planned.Report = uninstallRisks(ctx, r, c)
		}
		planned.Refusal = checkSavedUninstall(ctx, r, c)
		c.Content = release.Content{}
		if request.Save {
			if planned.Saved, err = savePlan(ctx, r, c); err != nil {
				return nil, err
			}
		}
		planned.Survey, err = surveyOf(ctx, r, c)
		return planned, err
	})
}

// proposeUninstall reads the release, plans its uninstall and checks that. takeover is nil unless Argo CD or Flux has objects of it.
func proposeUninstall(ctx context.Context, r *Run, target inspect.Target, options Options) (c Change, takeover *drift.Takeover, err error) {
	h, err := openToUninstall(ctx, r, target, options)
	if err != nil {
		return c, nil, err
	}
	// The content is there for the delete hooks, and only a deployed revision has made what those need.
	c = onDeployed(release.Uninstall, h, options)
	c.Package = h.newest.Revision.Package
	if c.Steps, err = planUninstall(ctx, r, c); err != nil {
		return c, nil, err
	}
	takeover = drift.TakeoverOf(c.Steps.Views())
	hasHooks := len(c.hooksOf("pre-delete", "post-delete")) > 0
	hasSuccessor := r.IsForStack() && livesOn(c.Steps, h.Marks())
	switch {
	case takeover != nil:
		c.Options.NoHooks = true
		r.Note("The record of %s is outdated: %s. Those stay, and no hook runs.", h.Name, takeover)
	case hasHooks && hasSuccessor:
		c.Options.NoHooks = true
		r.Warn("its delete hooks do not run, since they could harm the workloads or the data that another release now has")
	}
	return c, takeover, checkUninstall(ctx, r, c)
}

// openToUninstall is [openToChange], but adopts a Helm release that Argo CD or Flux has taken over even without --adopt.
// Helm no longer manages that release, and helm uninstall would delete the other tool's objects.
func openToUninstall(ctx context.Context, r *Run, target inspect.Target, options Options) (*History, error) {
	h, err := openHistory(ctx, r, target, options)
	if err != nil {
		return nil, err
	}
	if !h.Tool.Foreign {
		if !h.Stored() {
			return nil, &inspect.NotFoundError{Target: target}
		}
		return h, nil
	}

	takeover, err := r.Takeover(ctx, h.latest())
	if err != nil {
		return nil, err
	}
	if takeover != nil {
		options.Adopt = true
	}
	options.skipsTakenOver = true
	err = adoptFirst(ctx, r, h, options)
	return h, err
}

// dropsRecord reports whether an uninstall deletes the record too.
func (c Change) dropsRecord() bool { return !c.Options.KeepHistory || len(c.History.Revisions) == 0 }

// uninstallInventory is the release's inventory, and what the delete hooks may add to it.
func uninstallInventory(c Change) []release.InventoryEntry {
	return withEntries(c.History.newest.Inventory(), hookEntries(&c.Content))
}

// planUninstall reads the whole inventory, and decides what becomes of each object now that none is wanted.
func planUninstall(ctx context.Context, r *Run, c Change) (plan.Plan, error) {
	situation, err := readSituation(ctx, r, c, release.Content{}, uninstallInventory(c))
	if err != nil {
		return nil, err
	}
	situation.DropsRecord = c.dropsRecord()
	return plan.Make(situation)
}

func checkUninstall(ctx context.Context, r *Run, c Change) error {
	hooks, err := planHook(ctx, r, c, c.hookSituation(c.hookObjects("pre-delete", "post-delete")))
	if err != nil || c.Options.DryRun == ClientDryRun {
		return err
	}
	return checkPermissions(ctx, r, c, slices.Concat(c.Steps, hooks.Plan))
}

func executeUninstall(ctx context.Context, r *Run, c Change, j *Journal) error {
	w, err := lock(ctx, r, c.History, c.Action)
	if err != nil {
		return err
	}
	defer w.Abandon()
	locked := r.withClient(w.Client())
	j.Err = deleteRelease(w.While(ctx), locked, w, c, j)
	if j.lostLock() {
		return failedError(r, c, j, nil)
	}
	if j.Err != nil {
		err := unlock(ctx, r, w, noEdit)
		return errors.Join(failedError(r, c, j, nil), err)
	}

	if !c.dropsRecord() {
		return recordUninstalled(ctx, r, w, c, j)
	}
	namespace := c.namespaceSteps(j.Steps)
	if len(namespace.Only(plan.Delete)) == 0 {
		return deleteRecord(ctx, locked, w, c, j)
	}
	// The record goes with its namespace, so no crash can leave one without the other.
	unlockErr := unlock(ctx, r, w, noEdit)
	deleteErr := deleteObjects(ctx, r, c, j, namespace)
	return cmp.Or(unlockErr, deleteErr)
}

// deleteRelease runs the delete hooks, and deletes all but the namespace that holds the record.
func deleteRelease(ctx context.Context, r *Run, w *store.Writer, c Change, j *Journal) error {
	if !c.History.Uninstalling {
		if err := runHooks(ctx, r, c, j, "pre-delete"); err != nil {
			return err
		}
		// After a crash, those hooks must not run again without the objects that they need.
		if err := w.Update(ctx, func(head *release.Release) { head.Uninstalling = true }); err != nil {
			return err
		}
	}

	// The hooks may have changed anything, so each round of deletions is planned afresh.
	j.Steps = nil
	if err := planAndDelete(ctx, r, c, j, func(s *plan.Step) bool { return !s.Hook() }); err != nil {
		return err
	}
	if err := runHooks(ctx, r, c, j, "post-delete"); err != nil {
		return err
	}
	if slices.ContainsFunc(uninstallInventory(c), isHookEntry) {
		if err := planAndDelete(ctx, r, c, j, (*plan.Step).Hook); err != nil {
			return err
		}
	}

	var unreadable []error
	for _, step := range j.Steps.Only(plan.Keep) {
		if step.Unreadable != nil {
			unreadable = append(unreadable, fmt.Errorf("%s is unknown: %w", step.Ref, step.Unreadable))
		}
	}
	return errors.Join(unreadable...)
}

// planAndDelete carries out the chosen steps of a fresh plan. That plan covers the whole inventory,
// since a hook's Secret may hold the password for the PVC of a regular object.
func planAndDelete(ctx context.Context, r *Run, c Change, j *Journal, chosen func(*plan.Step) bool) error {
	all, err := planUninstall(ctx, r, c)
	if err != nil {
		return err
	}
	steps := all.Where(chosen)
	j.Steps = append(j.Steps, steps...)
	return deleteObjects(ctx, r, c, j, steps.Where(func(s *plan.Step) bool { return s.Ref != c.namespaceRef() }))
}

// deleteRecord first writes on each kept Secret which PVCs it was kept for, since the record that says so is about to go.
func deleteRecord(ctx context.Context, r *Run, w *store.Writer, c Change, j *Journal) error {
	ctx, cancel := uninterruptible(ctx)
	defer cancel()
	if err := r.applier(c, j.Steps).AnnotateKeptSecrets(ctx, j.Steps); err != nil {
		r.Warn("%v", err)
	}
	// An adoption has hidden Helm's records. Left behind, they would keep Helm from ever using the name again.
	if c.History.Adopted > 0 {
		if err := (helm.Store{Client: r.Client}).DeleteHidden(ctx, c.History.Namespace, c.History.Name); err != nil {
			return err
		}
	}
	return w.Purge(ctx)
}

// recordUninstalled ends the history with a revision whose inventory is what was kept.
func recordUninstalled(ctx context.Context, r *Run, w *store.Writer, c Change, j *Journal) error {
	ctx, cancel := uninterruptible(ctx)
	defer cancel()
	h := c.History
	if h.Newest().Status == release.Uninstalled {
		return unlock(ctx, r, w, func(head *release.Release) { head.Uninstalling = false })
	}
	c.user = clusterUser(ctx, r)
	revision := newRevision(r, c, release.Uninstalled, cmp.Or(h.Deployed(), h.Newest()).Content)
	outcome, err := w.Put(ctx, release.Outcome{Inventory: j.Steps.InventoryAfter()})
	if err != nil {
		return err
	}
	revision.Outcome = outcome
	return unlock(ctx, r, w, func(head *release.Release) {
		supersede(head)
		head.Append(revision, 0)
	})
}
