package deploy

import (
	"cmp"
	"context"
	"fmt"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/release/store"
)

// UndoAdoption gives a release of a chart to Helm, with the revisions that hull has made of it.
// Run again, it finishes what it began.
func (d *Deployer) UndoAdoption(ctx context.Context, target inspect.Target, options Options) (*Result, error) {
	return perform(ctx, d, func(ctx context.Context, r *run) (*Result, error) {
		h, err := r.openOwn(ctx, target, options)
		switch {
		case err != nil:
			return nil, err
		case !h.Stored():
			_, err := r.Find(ctx, inspect.Target{Namespace: target.Namespace, Name: target.Name})
			return nil, cmp.Or(err, fmt.Errorf("release %s in namespace %s is Helm's already", target.Name, target.Namespace))
		case len(h.Revisions) == 0: // Only the head is left to remove.
			return r.begin(release.UndoAdoption, h, release.Package{}, options).leave(ctx)
		case h.Uninstalling:
			return nil, fmt.Errorf("%w; finish that first", inspect.NotDeployed(h.Release))
		}
		current := cmp.Or(h.Deployed(), h.Newest())
		if !current.Package.Chart {
			return nil, fmt.Errorf("release %s cannot go to Helm: revision %d is not of a Helm chart", target.Name, current.Number)
		}
		return r.begin(release.UndoAdoption, h, current.Package, options).giveToHelm(ctx, current.Number)
	})
}

func (c *job) giveToHelm(ctx context.Context, revision int) (*Result, error) {
	h := c.history
	records, err := c.contents(ctx)
	if err != nil {
		return nil, err
	}
	steps, err := c.planMove(ctx, h.Owner, h.deployed, h.newest.Holdings())
	if err != nil {
		return nil, err
	}
	result := c.changed(revision, steps)
	helms := object.Owner{Tool: object.Helm, Namespace: h.Namespace, Name: h.Name}
	move := apply.Move{From: h.Owner, To: helms, Objects: steps.Running()}
	err = helm.Store{Client: c.Client}.Export(ctx, h.Release, records, kube.WriteOptions{Manager: object.Hull, DryRun: true})
	if err := cmp.Or(err, move.Check(ctx, c.Client)); err != nil || c.options.DryRun != "" {
		return result, err
	}

	// Until the last step hull's record is whole, so a crash leaves a release that either tool can go on with.
	return result, c.locked(ctx, func(ctx context.Context, w *store.Writer) error {
		// From here on, an uninstall has hidden records to clear.
		err := w.Update(ctx, func(head *release.Release) {
			head.ServerSide = !head.ClientSide()
			head.Adopted = head.Newest().Number
		})
		if err != nil {
			return err
		}
		helms := helm.Store{Client: w.Client()}
		if err := helms.Export(ctx, w.Release(), records, kube.WriteOptions{Manager: object.Hull}); err != nil {
			return err
		}
		if err := helms.Reveal(ctx, h.Namespace, h.Name); err != nil {
			return err
		}
		if err := move.Make(ctx, w.Client()); err != nil {
			return err
		}
		// Unlocking removes a head that has no revisions.
		return w.Update(ctx, func(head *release.Release) { head.Revisions, head.Adopted = nil, 0 })
	})
}

// contents reads each revision of the history. One that is pending has lost its run, or the lock would not be free.
func (c *job) contents(ctx context.Context) ([]*release.Record, error) {
	var records []*release.Record
	for _, revision := range c.history.Revisions {
		revision.Outcome = release.Blob{}
		if revision.Status == release.Pending {
			revision.Status = release.Interrupted
		}
		record, err := c.Load(ctx, c.history.Release, revision)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}
