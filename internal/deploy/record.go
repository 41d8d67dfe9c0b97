package deploy

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/sys/markup"
)

// This file writes to the release's record what a run sets out to do, and what came of it.
//
// A record is a head, which lists the revisions, and blobs that the head names. A blob is stored first, and counts
// only once the head names it. So a crash in between leaves the record as it was, and the next run sweeps the blob.

// headEdit changes the head of a record, as a part of one write.
type headEdit = func(*release.Release)

func noEdit(*release.Release) {}

// recordTime is the present time, as records have it.
func recordTime() time.Time { return time.Now().UTC().Truncate(time.Second) }

func newRevision(r *Run, c Change, status release.Status, content release.Blob) release.Revision {
	return release.Revision{
		Number: c.History.NextNumber(), Status: status, Action: c.Action, Package: c.Package, Content: content, Bundle: c.bundle,
		Description: c.Options.Description, By: r.deployer.Actor, User: c.user, Commit: c.commit, Time: recordTime(),
	}
}

// recordPending stores the change as a pending revision.
func recordPending(ctx context.Context, r *Run, w *store.Writer, c Change) error {
	ctx, cancel := uninterruptible(ctx)
	defer cancel()
	blob, err := w.PutWithin(ctx, contentOnRecord(c), c.Options.HistoryMax)
	if err != nil {
		return err
	}
	return w.Update(ctx, func(head *release.Release) {
		head.Append(newRevision(r, c, release.Pending, blob), c.Options.HistoryMax)
	})
}

// recordDeployed makes the pending revision the deployed one, in a single write of the head, and frees the lock.
func recordDeployed(ctx context.Context, r *Run, w *store.Writer, c Change, done *Journal) error {
	ctx, cancel := uninterruptible(ctx)
	defer cancel()
	isSkipped := func(o object.Object) bool {
		return slices.ContainsFunc(done.Skipped, func(refusal *apply.Refusal) bool { return refusal.Step.Ref.ID() == o.ID() })
	}
	applied := slices.DeleteFunc(slices.Clone(contentOnRecord(c).Objects), isSkipped)
	place := sync.OnceValues(func() (release.BundleRef, bool) { return bundleWithoutBlob(ctx, r, c) })
	go place() // It only reads, so it need not wait for the outcome.
	outcome, err := storeOutcomeBlob(ctx, r, w, c, release.Outcome{
		Accepted:  acceptedForms(applied, c.History.deployed.Outcome.Accepted, done.Written),
		Inventory: inventoryAfter(c, done),
	})
	if err != nil {
		return err
	}
	// The package comes last, so that it cannot take the place of anything else under a quota.
	stored, found := place()
	if !found {
		stored = storeBundle(ctx, r, w, c)
	}

	lists := &inspect.PodLists{}
	overwrites := overwritesAfter(ctx, r, lists, c, overwritesOf(ctx, r, lists, configWrites(done), c.History.NextNumber()))

	markDeployed := func(head *release.Release) {
		head.Overwrites = overwrites
		supersede(head)
		setLabelsAndOrder(head, c.Options)
		head.Newest().Status = release.Deployed
		head.Newest().HooksEnded = done.HooksEnded
		head.Newest().Outcome = outcome
		if c.takeBundle != nil {
			head.Newest().Bundle = stored
		}
	}
	if !c.History.Stored() && stored.Omitted == "" { // No run came before this one, so there are no blobs to sweep.
		return w.Unlock(ctx, markDeployed)
	}
	return unlock(ctx, r, w, markDeployed)
}

// storeUndo stores what the release has in the cluster after an undo. It returns the edit that marks the failed revision as undone.
func storeUndo(ctx context.Context, r *Run, w *store.Writer, c Change, undone *Journal) (headEdit, error) {
	ctx, cancel := uninterruptible(ctx)
	defer cancel()
	outcome, err := storeOutcomeBlob(ctx, r, w, c, release.Outcome{Inventory: inventoryAfterUndo(c.History, undone)})
	if err != nil {
		return noEdit, err
	}
	// A container that started during the failed revision has read its values.
	lists := &inspect.PodLists{}
	made := overwritesOf(ctx, r, lists, configWrites(undone), c.History.deployed.Revision.Number)
	for i := range made {
		made[i].Failed = c.History.NextNumber()
	}
	overwrites := overwritesAfter(ctx, r, lists, c, made)

	useAccepted, err := storeAccepted(ctx, r, w, c, acceptedAfterUndo(c.History.deployed.Outcome.Accepted, undone))
	return func(head *release.Release) {
		useAccepted(head)
		head.Overwrites = overwrites
		head.Newest().Undone = true
		head.Newest().Outcome = outcome
	}, err
}

// acceptedAfterUndo returns the accepted forms that an undo has changed. An object that it had to create again
// is the deployed revision's as before, but has another UID.
func acceptedAfterUndo(accepted []object.Object, undone *Journal) map[object.ID]apply.Written {
	changed := map[object.ID]apply.Written{}
	before := object.Index(accepted)
	for id, written := range undone.Written {
		old, answer := before[id], written.Answer
		switch {
		case written.Accepted.Exists():
			changed[id] = written
		case !old.Exists() || !answer.Exists():
		case old.UID() != answer.UID():
			changed[id] = apply.Written{Accepted: old.SetText(answer.UID(), "metadata", "uid")}
		}
	}
	return changed
}

// storeAccepted stores the server's new answers for objects of the deployed revision. It returns the edit that makes them count.
func storeAccepted(ctx context.Context, r *Run, w *store.Writer, c Change, written map[object.ID]apply.Written) (headEdit, error) {
	if len(written) == 0 {
		return noEdit, nil
	}
	ctx, cancel := uninterruptible(ctx)
	defer cancel()
	deployed := c.History.deployed
	accepted := acceptedForms(deployed.Content.Objects, deployed.Outcome.Accepted, written)
	outcome, err := storeOutcomeBlob(ctx, r, w, c, release.Outcome{Accepted: accepted, Inventory: deployed.Inventory()})
	if err != nil || outcome.ID == "" {
		return noEdit, err
	}
	return func(head *release.Release) { head.Deployed().Outcome = outcome }, nil
}

// acceptedForms returns each object's accepted form: from its write if it had one, and otherwise as it was before.
func acceptedForms(objects, before []object.Object, written map[object.ID]apply.Written) []object.Object {
	old := object.Index(before)
	forms := make([]object.Object, 0, len(objects))
	for _, o := range objects {
		if form := cmp.Or(written[o.ID()].Accepted, old[o.ID()]); form.Exists() {
			forms = append(forms, form)
		}
	}
	return forms
}

// storeOutcomeBlob stores as much of an outcome as there is room for, since a revision can do without one.
// The blob is zero if a ResourceQuota leaves no room at all.
func storeOutcomeBlob(ctx context.Context, r *Run, w *store.Writer, c Change, outcome release.Outcome) (release.Blob, error) {
	blob, err := w.PutWithin(ctx, outcome, c.Options.HistoryMax)
	_, overQuota := errors.AsType[store.QuotaError](err)
	if !overQuota && !errors.Is(err, release.ErrTooLarge) {
		return blob, err
	}
	r.Warn("%v; so the server's answers are not on record, and drift has to infer them", err)
	if overQuota {
		return release.Blob{}, nil
	}
	return w.Put(ctx, release.Outcome{Inventory: outcome.Inventory})
}

func supersede(head *release.Release) {
	if deployed := head.Deployed(); deployed != nil {
		deployed.Status = release.Superseded
	}
}

// setLabelsAndOrder stores the options that belong to the release as a whole, and not to one revision.
func setLabelsAndOrder(head *release.Release, options Options) {
	head.Labels = head.Relabel(options.Labels)
	if options.Order != nil {
		head.Order = *options.Order
	}
}

// storedReason returns an error's text for the record. It is masked, and cut short, since all revisions share the head's one Secret.
func storedReason(r *Run, cause error) string {
	const longest = 1000
	return markup.Clip(r.Masker.Text(cause.Error()), longest)
}
