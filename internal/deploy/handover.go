package deploy

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
)

// This file is the giver's side of a move; plan/handover.go has the idea. Its new revision holds on to the manifests
// of the objects that leave, and prunes nothing. FinishHandover does both once the receivers have had their turn.

// contentOnRecord is the change's content, with the deployed manifest and the random values of each object that is leaving.
func contentOnRecord(c Change) release.Content {
	content, deployed := c.Content, &c.History.deployed.Content
	content.Held = nil
	leaving := c.Steps.Only(plan.Move).Where(func(s *plan.Step) bool { return s.State.Exists() })
	if len(leaving) == 0 {
		return content
	}
	content.Generated = maps.Clone(content.Generated)
	for _, step := range leaving {
		content.Held = append(content.Held, step.Ref)
		content.Objects = append(slices.Clip(content.Objects), step.State)
		content.Probes = append(slices.Clip(content.Probes), probesOf(step.Ref, deployed)...)
		content.Generated = withGeneratedOf(content.Generated, step.Ref, deployed)
	}
	content.InheritSecrecy(deployed)
	return content
}

// holdsTheSame reports whether each object that the deployed revision holds for another release is still on its way there.
func holdsTheSame(c Change) bool {
	leaving := c.Steps.Only(plan.Move)
	return !slices.ContainsFunc(c.History.deployed.Content.Held, func(ref object.Ref) bool { return leaving.Find(ref.ID()) == nil })
}

// livesOn reports whether another release has taken over a workload or data that an uninstall would have deleted or kept.
func livesOn(steps plan.Plan, owner object.Owner) bool {
	return slices.ContainsFunc(steps, func(s *plan.Step) bool {
		holder, marked := s.Owner()
		isTaken := marked && !plan.SameRelease(holder, owner)
		isApplication := s.State.PodSpec() != nil || s.HoldsData()
		leaves := s.Action == plan.Move || isTaken
		return leaves && isApplication
	})
}

// FinishHandover does the pruning that a release has put off, and takes the objects that have moved out of its deployed
// revision. Options.Handover names those that have not moved, which stay. It makes no revision, and runs no hook.
//
// If it is never called, the release's next upgrade does the same.
func (d *Deployer) FinishHandover(ctx context.Context, target inspect.Target, options Options) error {
	_, err := perform(ctx, d, func(ctx context.Context, r *Run) (struct{}, error) {
		h, err := openOwnHistory(ctx, r, target, options)
		if err != nil || !h.isClean() {
			return struct{}{}, err
		}
		return struct{}{}, finishHandover(ctx, r, onDeployed(release.Upgrade, h, options))
	})
	return err
}

func finishHandover(ctx context.Context, r *Run, c Change) error {
	dropped := droppedFrom(c.History.objectInventory(), c.Content.Without(c.Content.Held))
	situation, err := readSituation(ctx, r, c, release.Content{}, dropped)
	if err != nil {
		return err
	}
	if c.Steps, err = plan.Make(situation); err != nil {
		return err
	}
	if len(leftInventory(dropped, c.Steps)) == 0 {
		return nil
	}
	return withLock(ctx, r, c, func(ctx context.Context, w *store.Writer) error {
		locked := r.withClient(w.Client())
		kept, deleteErr := locked.applier(c, c.Steps).Delete(ctx, c.Steps)
		steps := c.Steps.Keeping(kept)
		if deleteErr != nil && len(kept) == 0 {
			return deleteErr
		}
		if deleteErr != nil { // As in any upgrade, what cannot be deleted stays in the inventory.
			r.Warn("%v", deleteErr)
		}
		for _, step := range steps.Only(plan.Delete) {
			r.Note("Deleted %s.", step.Ref)
		}
		return cmp.Or(context.Cause(ctx), forget(ctx, locked, w, c, leftInventory(dropped, steps)))
	})
}

// leftInventory returns the entries that some steps take out of the inventory.
func leftInventory(entries []release.InventoryEntry, steps plan.Plan) []object.Ref {
	staying := steps.Only(plan.Keep, plan.Move)
	return slices.DeleteFunc(refsOf(entries), func(ref object.Ref) bool { return staying.Find(ref.ID()) != nil })
}

// forget stores the deployed revision and the inventory again, without some objects.
func forget(ctx context.Context, r *Run, w *store.Writer, c Change, gone []object.Ref) error {
	var edits []headEdit
	for _, record := range slices.Compact([]*release.Record{c.History.deployed, c.History.newest}) {
		content := record.Content
		if record == c.History.deployed {
			content = content.Without(gone)
		}
		content.Inventory = slices.DeleteFunc(slices.Clone(record.Inventory()), func(entry release.InventoryEntry) bool {
			return slices.Contains(gone, entry.Ref)
		})
		contentBlob, err := w.PutWithin(ctx, content, c.Options.HistoryMax)
		if err != nil {
			return err
		}
		outcome := release.Outcome{Accepted: acceptedForms(content.Objects, record.Outcome.Accepted, nil), Inventory: content.Inventory}
		outcomeBlob, err := storeOutcomeBlob(ctx, r, w, c, outcome)
		if err != nil {
			return err
		}
		edits = append(edits, func(head *release.Release) {
			if revision := head.Find(record.Revision.Number); revision != nil {
				revision.Content, revision.Outcome = contentBlob, outcomeBlob
			}
		})
	}
	return w.Update(ctx, func(head *release.Release) {
		for _, edit := range edits {
			edit(head)
		}
	})
}

// showingReplacements returns the steps for a preview: a move that an immutable field forbids is a replacement, even if it is refused.
func showingReplacements(c Change) (steps plan.Plan, refused map[*plan.Step]string) {
	causes := map[object.ID]plan.ServerError{}
	for _, refusal := range c.Refusals {
		if refusal.Step.From != "" {
			causes[refusal.Step.Ref.ID()] = refusal.ServerError
		}
	}
	steps, refused = c.Steps.Replacing(causes), map[*plan.Step]string{}
	for _, refusal := range c.Refusals {
		step := refusal.Step
		if step.From != "" {
			step = steps.Find(step.Ref.ID())
		}
		refused[step] = refusal.Cause()
	}
	return steps, refused
}
