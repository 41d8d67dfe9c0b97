package deploy

import (
	"cmp"
	"context"
	"fmt"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/release/store"
)

// NotForHelmError refuses to give Helm a release of a hull package, which Helm could not upgrade.
type NotForHelmError struct {
	inspect.Target
	Revision int
}

func (e *NotForHelmError) Error() string {
	return fmt.Sprintf("release %s in namespace %s cannot go to Helm: revision %d is not of a Helm chart, but of a hull package",
		e.Name, e.Namespace, e.Revision)
}

// UndoAdoption gives a release to Helm, with the revisions that hull has made of it. Plain manifests and
// kustomizations can go too, since helmfile makes charts of them. Run again, it finishes what it began.
func (d *Deployer) UndoAdoption(ctx context.Context, target inspect.Target, options Options) (*Result, error) {
	return d.undoAdoption(ctx, target, options, func(*History, plan.Plan) error { return nil })
}

// undoCheck may refuse a release before anything is written. The plan has the objects that would get Helm's marks.
type undoCheck func(*History, plan.Plan) error

func (d *Deployer) undoAdoption(ctx context.Context, target inspect.Target, options Options, check undoCheck) (*Result, error) {
	return perform(ctx, d, func(ctx context.Context, r *Run) (*Result, error) {
		h, err := openOwnHistory(ctx, r, target, options)
		if err != nil {
			return nil, err
		}
		c := Change{Action: release.UndoAdoption, History: h, Options: options}
		switch {
		case !h.Stored():
			_, err := r.Find(ctx, inspect.Target{Namespace: target.Namespace, Name: target.Name})
			return nil, cmp.Or(err, fmt.Errorf("release %s in namespace %s is Helm's already", target.Name, target.Namespace))
		case len(h.Revisions) == 0: // An earlier run was cut off, and has left only the empty head to remove.
			return doNothing(ctx, r, c)
		case h.Uninstalling:
			return nil, fmt.Errorf("%w; finish that first", inspect.NotDeployed(h.Release))
		}
		current := cmp.Or(h.Deployed(), h.Newest())
		if !current.Package.Chart && !current.Package.Manifests {
			return nil, &NotForHelmError{target, current.Number}
		}
		c.Package = current.Package
		return giveToHelm(ctx, r, c, current.Number, check)
	})
}

func giveToHelm(ctx context.Context, r *Run, c Change, revision int, check undoCheck) (*Result, error) {
	h := c.History
	if held := h.deployed.Content.Held; len(held) > 0 { // Helm would delete it at the next upgrade.
		return nil, fmt.Errorf("release %s still holds %s for another release of its stack; "+
			"finish that move with hull stack apply, or revert it and apply", h.Name, held[0])
	}
	records, err := readAllRevisions(ctx, r, h)
	if err != nil {
		return nil, err
	}
	steps, err := planMove(ctx, r, h.Owner, h.deployed, h.newest.Inventory())
	if err != nil {
		return nil, err
	}
	if err := check(h, steps); err != nil {
		return nil, err
	}
	result := resultOf(r, c, revision, steps)
	helms := object.Owner{Tool: object.Helm, Namespace: h.Namespace, Name: h.Name}
	move := apply.Move{From: h.Owner, To: helms, Objects: steps.Running()}
	dryRun := kube.WriteOptions{Manager: object.Hull, DryRun: true}
	if err := (helm.Store{Client: r.Client}).Export(ctx, h.Release, records, dryRun); err != nil {
		return result, err
	}
	if err := move.Check(ctx, r.Client); err != nil {
		return result, err
	}
	if c.Options.isDryRun() {
		return result, nil
	}

	// Until the last step hull's record is whole, so a crash leaves a release that either tool can go on with.
	err = withLock(ctx, r, c, func(ctx context.Context, w *store.Writer) error {
		// Export writes Helm's records hidden. Adopted tells an uninstall after a crash that there are such records to delete.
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
	return result, err
}

// readAllRevisions reads the content of each revision.
func readAllRevisions(ctx context.Context, r *Run, h *History) ([]*release.Record, error) {
	var records []*release.Record
	for _, revision := range h.Revisions {
		revision.Outcome = release.Blob{}
		if revision.Status == release.Pending { // Its run is dead, or the lock would not be free.
			revision.Status = release.Interrupted
		}
		record, err := r.Load(ctx, h.Release, revision)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}
