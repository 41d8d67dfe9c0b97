package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/release"
)

// Rollback makes a new revision with the content of an earlier one.
//
// Number 0 means the last good revision. That is usually the one before the deployed one. But it is the deployed one
// if a later run did not finish, and there is nothing to do if the last upgrade was refused or undone.
func (d *Deployer) Rollback(ctx context.Context, target inspect.Target, number int, options Options) (*Result, error) {
	return performDespiteLoss(ctx, d, func(ctx context.Context, r *Run) (*Result, error) {
		h, err := openToChange(ctx, r, target, options)
		if err != nil {
			return nil, err
		}
		if len(h.Revisions) == 0 {
			return nil, &inspect.NotFoundError{Target: target}
		}
		if number == 0 && h.LastUpgradeChangedNothing() {
			return stayAtDeployed(ctx, r, onDeployed(release.Rollback, h, options))
		}
		c, err := proposeRollback(ctx, r, h, number, options)
		if err != nil {
			return nil, err
		}
		return makeRevision(ctx, r, c)
	})
}

// proposeRollback is [Propose] for content that comes from the record, and needs no render.
func proposeRollback(ctx context.Context, r *Run, h *History, number int, options Options) (Change, error) {
	revision, err := rollbackTarget(h, number)
	if err != nil {
		return Change{}, err
	}
	neverDeployed := revision.Status == release.Failed || revision.Status == release.Interrupted
	if number != 0 && neverDeployed {
		r.Warn("revision %d was never deployed: it is %s", number, revision.Status)
	}
	contentOnly := *revision
	contentOnly.Outcome = release.Blob{}
	record, err := r.Load(ctx, h.Release, contentOnly)
	if err != nil {
		return Change{}, err
	}
	record.Content.InheritSecrecy(&h.deployed.Content)

	options.Description = cmp.Or(options.Description, fmt.Sprintf("back to revision %d", revision.Number))
	c := Change{Action: release.Rollback, History: h, Options: options, Package: revision.Package, Content: record.Content}
	c.bundle, c.commit = revision.Bundle, revision.Commit
	r.Client.Expect(slices.Concat(c.Content.CRDs, c.Content.Objects))
	return planSteps(ctx, r, c, plan.Make)
}

// rollbackTarget returns the revision whose content a rollback applies.
func rollbackTarget(h *History, number int) (*release.Revision, error) {
	if number != 0 {
		if revision := h.Find(number); revision != nil {
			return revision, nil
		}
		return nil, inspect.NoRevision(h.Release, number)
	}
	if h.Unfinished() {
		unfinishedRollback := h.Newest().Action == release.Rollback && h.Newest() != h.Deployed()
		if unfinishedRollback { // Run again, a rollback finishes what it began.
			return h.Newest(), nil
		}
		if h.isDeployed() {
			return h.Deployed(), nil
		}
	}
	if h.Previous() == nil {
		return nil, fmt.Errorf("release %s has no earlier revision that was deployed", h.Name)
	}
	return h.Previous(), nil
}

// stayAtDeployed ends a rollback that has nothing to take back, and offers the command that goes one revision further.
func stayAtDeployed(ctx context.Context, r *Run, c Change) (*Result, error) {
	result, err := doNothing(ctx, r, c)
	if previous := c.History.Previous(); previous != nil {
		result.Previous = previous.Number
		result.FurtherBack = rollbackLine(c, previous.Number, r.target(c))
	}
	return result, err
}

// rollbackLine is the command that goes back to a revision. It ignores the same fields as the change does.
func rollbackLine(c Change, revision int, target offer.Target) string {
	words := append([]string{"rollback", c.History.Name, strconv.Itoa(revision)}, c.Options.Drift.IgnoreFlags()...)
	return target.Line("hull", words...)
}
