package deploy

import (
	"cmp"
	"context"
	"fmt"

	"hull.dev/hull/internal/helmrelease"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/release"
)

// UndoAdoption gives a release back to Helm, as long as hull has made no revision of it.
func (d *Deployer) UndoAdoption(ctx context.Context, target Target, options Options) (*Result, error) {
	return perform(ctx, d, func(ctx context.Context, r *run) (*Result, error) {
		h, err := r.openOwn(ctx, target, options)
		switch {
		case err != nil:
			return nil, err
		case !h.Stored():
			_, err := r.find(ctx, Target{Namespace: target.Namespace, Name: target.Name})
			return nil, cmp.Or(err, fmt.Errorf("release %s in namespace %s is Helm's already", target.Name, target.Namespace))
		case len(h.Revisions) > 0 && h.Adopted == 0:
			return nil, fmt.Errorf("release %s was not adopted from Helm", target.Name)
		case len(h.Revisions) > 0 && (h.Newest().Number != h.Adopted || h.Uninstalling):
			return nil, fmt.Errorf("hull has changed release %s since it adopted revision %d, so Helm's record no longer describes it", target.Name, h.Adopted)
		}
		if err := r.checkHelmsRecords(ctx, h.Release); err != nil {
			return nil, err
		}

		c := &change{run: r, history: h, options: options, action: release.UndoAdoption, pkg: h.deployed.Revision.Package}
		if c.steps, err = c.belongings(ctx, h.Owner, h.deployed, h.newest.Holdings()); err != nil {
			return nil, err
		}
		result := c.result(h.deployed.Revision.Number, true)
		if err := c.takeAll(ctx, r.client, object.Hull, true); err != nil || options.DryRun != "" {
			return result, err
		}
		return result, c.locked(ctx, func(ctx context.Context, w *release.Writer) error {
			if err := (helmrelease.Store{Client: w.Client()}).Reveal(ctx, h.Namespace, h.Name); err != nil {
				return err
			}
			if err := c.takeAll(ctx, w.Client(), object.Hull, false); err != nil {
				return err
			}
			// Unlocking removes a head that has no revisions.
			return w.Update(ctx, func(head *release.Release) { head.Revisions, head.Adopted = nil, 0 })
		})
	})
}

// checkHelmsRecords makes sure that hull's record is not the only one left, before an undo drops it.
func (r *run) checkHelmsRecords(ctx context.Context, head *release.Release) error {
	for _, revision := range []*release.Revision{head.Deployed(), head.Newest()} {
		if revision == nil {
			continue
		}
		if kept, err := r.helm().Keeps(ctx, head.Namespace, head.Name, revision.Number); err != nil {
			return err
		} else if !kept {
			return fmt.Errorf("release %s cannot go back to Helm, whose record of revision %d has been deleted", head.Name, revision.Number)
		}
	}
	return nil
}
