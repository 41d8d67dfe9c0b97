package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
)

// history is what a workflow needs of a release's record.
type history struct {
	*release.Release
	// deployed and newest are empty, not nil, where there is no such revision.
	deployed, newest *release.Record
}

func (h *history) isDeployed() bool { return h.Deployed() != nil }

// latest is the deployed revision or, failing that, the last attempt.
func (h *history) latest() *release.Record {
	if h.isDeployed() {
		return h.deployed
	}
	return h.newest
}

// needsRewrite reports whether the objects may have fields that the deployed revision's manifest does not show.
func (h *history) needsRewrite() bool { return h.Unsettled() || h.deployed.ContentLost }

// heldObjects returns what may be the release's in the cluster, but for its hooks' objects.
func (h *history) heldObjects() []release.Holding {
	return slices.DeleteFunc(slices.Clone(h.newest.Holdings()), func(held release.Holding) bool { return held.Hook })
}

// heldHooks returns the objects of its hooks that may be in the cluster.
func (h *history) heldHooks() []release.Holding {
	return slices.DeleteFunc(slices.Clone(h.newest.Holdings()), func(held release.Holding) bool { return !held.Hook })
}

// open reads a release's record: hull's or, failing that, another installer's. Where none has one, it is empty.
func (r *run) open(ctx context.Context, target inspect.Target, options Options) (*history, error) {
	h, err := r.openOwn(ctx, target, options)
	if err != nil || len(h.Revisions) > 0 {
		return h, err
	}
	foreign, err := r.ListForeign(ctx, release.Query{Namespace: target.Namespace, Name: target.Name})
	if len(foreign) > 0 && foreign[0].Newest().Status != release.Uninstalled {
		return r.historyOf(ctx, foreign[0])
	}
	return h, err
}

// ForeignReleaseError refuses a change to a release that is another installer's.
type ForeignReleaseError struct {
	object.Owner
}

func (e *ForeignReleaseError) Error() string {
	return fmt.Sprintf("release %s in namespace %s is managed by %s", e.Name, e.Namespace, e.Tool.Title)
}

// refuseForeign does not send the user to an installer whose record is outdated, since that would undo the other tool's deploys.
func (r *run) refuseForeign(ctx context.Context, h *history) error {
	if takeover, _ := r.Takeover(ctx, h.latest()); takeover != nil {
		return &inspect.OutdatedError{Owner: h.Owner, Takeover: takeover}
	}
	return &ForeignReleaseError{h.Owner}
}

// openToChange is open for the workflows that only hull's own releases are open to.
func (r *run) openToChange(ctx context.Context, target inspect.Target, options Options) (*history, error) {
	h, err := r.open(ctx, target, options)
	if err != nil || !h.Tool.Foreign {
		return h, err
	}
	return h, r.adoptOnTheWay(ctx, h, options)
}

// adoptOnTheWay takes another installer's release over if the options ask for that, and has the pass start over.
// A dry run goes on with that installer's record.
func (r *run) adoptOnTheWay(ctx context.Context, h *history, options Options) error {
	if !options.Adopt || h.Tool != object.Helm {
		return r.refuseForeign(ctx, h)
	}
	if _, err := r.deployer.Adopt(ctx, inspect.Target{Namespace: h.Namespace, Name: h.Name}, options); err != nil {
		return fmt.Errorf("take %s over from Helm: %w", h.Name, err)
	}
	if options.DryRun != "" {
		r.Note("Release %s would be taken over from Helm first.", h.Name)
		return nil
	}
	r.Note("Took release %s over from Helm.", h.Name)
	return inspect.ErrStartOver
}

// openOwn waits until nobody is writing to hull's record, and reads it. A dry run does not wait.
func (r *run) openOwn(ctx context.Context, target inspect.Target, options Options) (*history, error) {
	if err := release.CheckName(target.Name); err != nil {
		return nil, err
	}
	var head *release.Release
	err := r.WhileDiscovering(ctx, func() (err error) {
		head, err = r.awaitHead(ctx, target, options)
		return err
	})
	if err != nil {
		return nil, err
	}
	return r.historyOf(ctx, head)
}

func (r *run) historyOf(ctx context.Context, head *release.Release) (_ *history, err error) {
	h := &history{Release: head, deployed: &release.Record{Release: head}, newest: &release.Record{Release: head}}
	if h.isDeployed() {
		if h.deployed, err = r.loadOrSalvage(ctx, head, *head.Deployed()); err != nil {
			return nil, err
		}
		h.newest = h.deployed
	}
	if head.Newest() != head.Deployed() {
		h.newest, err = r.loadOrSalvage(ctx, head, *head.Newest())
	}
	return h, err
}

// loadOrSalvage does without a part of the record that is lost, so that the release is not stuck for good.
func (r *run) loadOrSalvage(ctx context.Context, head *release.Release, revision release.Revision) (*release.Record, error) {
	record, err := r.Load(ctx, head, revision)
	if !r.salvages || !errors.Is(err, store.ErrPartMissing) {
		return record, err
	}
	r.Warn("%v; going on with the rest of it", err)
	if !record.ContentLost || !record.OutcomeLost && revision.Outcome.ID != "" {
		return record, nil
	}
	// Nothing says what this revision had, and the one before it is the best guess.
	for _, earlier := range slices.Backward(head.Revisions) {
		if other, err := r.Load(ctx, head, earlier); err == nil && earlier.Number < revision.Number {
			record.Content.Holdings = other.Holdings()
			break
		}
	}
	r.Warn("objects that revision %d added to %s are not known, and will not be pruned or deleted", revision.Number, head.Name)
	return record, nil
}

func (r *run) awaitHead(ctx context.Context, target inspect.Target, options Options) (*release.Release, error) {
	if options.DryRun != "" {
		return r.Store().Get(ctx, target.Namespace, target.Name)
	}
	return r.Store().AwaitFree(ctx, target.Namespace, target.Name, options.LockTimeout, func(lock release.Lock) {
		r.Note("Release %s is locked by %s. Waiting up to %s.", target.Name, lock, options.LockTimeout)
		r.Waiting(ready.Progress{})
	})
}
