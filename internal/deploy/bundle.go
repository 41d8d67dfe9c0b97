package deploy

import (
	"context"
	"errors"
	"sync"
	"time"

	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/sys/markup"
)

// This file stores the chart or package of a revision, for a later plan to render.
// A revision is whole without it, so nothing here fails a run. The record only says why it has none.

// pendingBundle is a bundle on its way into the record.
type pendingBundle struct {
	digest string
	// pack compresses it, once. It also returns any error from taking it.
	pack func() (release.Bundle, error)
}

// bundleOf returns the function that makes a bundle of a rendered source, or nil for plain manifests.
func bundleOf(src source.Source, used release.Used) func() pendingBundle {
	bundler, ok := src.Bare().(source.Bundler)
	if !ok {
		return nil
	}
	return sync.OnceValue(func() pendingBundle { return newPendingBundle(bundler.Bundle(used)) })
}

func newPendingBundle(bundle source.Bundle, err error) pendingBundle {
	if err != nil {
		return pendingBundle{pack: func() (release.Bundle, error) { return release.Bundle{}, err }}
	}
	return pendingBundle{digest: bundle.Digest(), pack: sync.OnceValues(bundle.Pack)}
}

// beginBundle reads the package's files now, before anyone edits them. It compresses them while the run applies and waits.
func beginBundle(c Change) {
	if c.takeBundle == nil {
		return
	}
	taken := c.takeBundle()
	if c.History.BundleWith(taken.digest).ID == "" {
		go taken.pack() //nolint:errcheck // storeBundle gets the same result.
	}
}

// bundleWithoutBlob returns what the head is to say of the change's bundle, if that needs no new blob.
func bundleWithoutBlob(ctx context.Context, r *Run, c Change) (ref release.BundleRef, found bool) {
	if c.takeBundle == nil {
		return ref, true
	}
	ref.Digest = c.takeBundle().digest
	// Even a quota with room to spare would be full sooner, and would then refuse a Secret that matters more.
	if r.Store().CountsSecrets(ctx, c.History.Namespace) {
		ref.Omitted = release.OmittedForQuota
		return ref, true
	}
	earlier := c.History.BundleWith(ref.Digest)
	found = r.Store().Has(ctx, c.History.Namespace, earlier)
	if found {
		ref.Blob = earlier
	}
	return ref, found
}

// storeBundle stores the change's bundle as a new blob. If that fails, Sweep deletes the parts that were written.
func storeBundle(ctx context.Context, r *Run, w *store.Writer, c Change) release.BundleRef {
	const patience = 20 * time.Second // The rest of the caller's minute is for the head.
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	ref := release.BundleRef{Digest: c.takeBundle().digest}
	packed, err := c.takeBundle().pack()
	if err == nil {
		ref.Blob, err = w.Put(ctx, packed)
	}
	if err != nil {
		ref.Omitted = omittedFor(r, err)
	}
	return ref
}

func omittedFor(r *Run, err error) string {
	switch {
	case kube.OverQuota(err):
		return release.OmittedForQuota
	case errors.Is(err, release.ErrTooLarge):
		return release.OmittedForSize
	}
	const longest = 200 // All revisions share the head's one Secret.
	return markup.Clip(r.Masker.Text(err.Error()), longest)
}

// saveBundle adds the change's bundle to a saved plan, or the reason why there is none.
func saveBundle(r *Run, c Change, saved *SavedPlan) {
	if c.takeBundle == nil {
		return
	}
	packed, err := c.takeBundle().pack()
	if err != nil {
		saved.BundleOmitted = omittedFor(r, err)
		return
	}
	saved.Bundle = &packed
}

// withSavedBundle returns the change with the bundle of a saved plan.
func withSavedBundle(c Change, saved *SavedPlan) Change {
	c.bundle.Omitted = saved.BundleOmitted
	if saved.Bundle != nil {
		c.takeBundle = sync.OnceValue(func() pendingBundle { return newPendingBundle(source.Unpack(*saved.Bundle)) })
	}
	return c
}
