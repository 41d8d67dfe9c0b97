package deploy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/parallel"
	"hull.dev/hull/internal/ready"
	"hull.dev/hull/internal/release"
)

// NotFoundError means that there is no such release.
type NotFoundError struct {
	Target
}

func (e *NotFoundError) Error() string {
	return fmt.Sprintf("there is no release %s in namespace %s", e.Name, e.Namespace)
}

// AmbiguousError means that a search found a release of the name in several namespaces.
type AmbiguousError struct {
	Name       string
	Namespaces []string
}

func (e *AmbiguousError) Error() string {
	return fmt.Sprintf("there are releases named %s in several namespaces: %s", e.Name, strings.Join(e.Namespaces, ", "))
}

// find returns the head of a release that has at least one revision.
func (r *run) find(ctx context.Context, target Target) (*release.Release, error) {
	// Helm allows dots in a name.
	if err := release.CheckName(strings.ReplaceAll(target.Name, ".", "-")); err != nil {
		return nil, release.CheckName(target.Name)
	}
	head, err := r.store().Get(ctx, target.Namespace, target.Name)
	if err != nil || len(head.Revisions) > 0 {
		return head, err
	}
	if head, err = r.helmHead(ctx, target); err != nil || head != nil {
		return head, err
	}
	if !target.Search {
		return nil, &NotFoundError{target}
	}

	found, _, err := r.heads(ctx, "", target.Name)
	switch {
	case err != nil && !apierrors.IsForbidden(err):
		return nil, err
	case len(found) == 0:
		return nil, &NotFoundError{target}
	case len(found) == 1:
		r.note("Using release %s in namespace %s.", target.Name, found[0].Namespace)
		return found[0], nil
	}
	ambiguous := &AmbiguousError{Name: target.Name}
	for _, head := range found {
		ambiguous.Namespaces = append(ambiguous.Namespaces, head.Namespace)
	}
	return nil, ambiguous
}

// history is what a workflow needs of a release's record.
type history struct {
	*release.Release
	// deployed and newest are empty, not nil, where there is no such revision.
	deployed, newest *release.Record
}

func (h *history) isDeployed() bool { return h.Deployed() != nil }

// holdings returns what may be the release's: its hooks' objects, or the others.
func (h *history) holdings(hooks bool) []release.Holding {
	return slices.DeleteFunc(slices.Clone(h.newest.Holdings()), func(held release.Holding) bool { return held.Hook != hooks })
}

// open reads a release's record: hull's or, failing that, Helm's. Where neither has one, it is empty.
func (r *run) open(ctx context.Context, target Target, options Options) (*history, error) {
	h := &history{Release: &release.Release{}}
	var err error
	if !strings.Contains(target.Name, ".") { // Only Helm's names have dots.
		if h, err = r.openOwn(ctx, target, options); err != nil || len(h.Revisions) > 0 {
			return h, err
		}
	}
	if release.CheckName(strings.ReplaceAll(target.Name, ".", "-")) == nil {
		helms, err := r.helmHead(ctx, target)
		if err != nil {
			return nil, err
		}
		if helms != nil && helms.Newest().Status != release.Uninstalled {
			return r.historyOf(ctx, helms)
		}
	}
	return h, release.CheckName(target.Name)
}

// openToChange is open for the workflows that Helm's releases are not open to.
func (r *run) openToChange(ctx context.Context, target Target, options Options) (*history, error) {
	h, err := r.open(ctx, target, options)
	if err == nil && h.Tool == object.Helm {
		return nil, &ManagedByHelmError{h.Owner}
	}
	return h, err
}

// openOwn waits until nobody is writing to hull's record, and reads it. A dry run does not wait.
func (r *run) openOwn(ctx context.Context, target Target, options Options) (*history, error) {
	if err := release.CheckName(target.Name); err != nil {
		return nil, err
	}
	var head *release.Release
	err := parallel.All(
		func() error { return r.client.Discover(ctx) },
		func() (err error) {
			head, err = r.awaitHead(ctx, target, options)
			return err
		})
	if err != nil {
		return nil, err
	}
	return r.historyOf(ctx, head)
}

func (r *run) historyOf(ctx context.Context, head *release.Release) (_ *history, err error) {
	h := &history{Release: head, deployed: &release.Record{}, newest: &release.Record{}}
	if h.isDeployed() {
		if h.deployed, err = r.load(ctx, head, *head.Deployed()); err != nil {
			return nil, err
		}
		h.newest = h.deployed
	}
	if head.Newest() != head.Deployed() {
		h.newest, err = r.load(ctx, head, *head.Newest())
	}
	return h, err
}

func (r *run) awaitHead(ctx context.Context, target Target, options Options) (*release.Release, error) {
	if options.DryRun != "" {
		return r.store().Get(ctx, target.Namespace, target.Name)
	}
	return r.store().AwaitFree(ctx, target.Namespace, target.Name, options.LockTimeout, func(lock release.Lock) {
		r.note("Release %s is locked by %s. Waiting up to %s.", target.Name, lock, options.LockTimeout)
		r.Observer.Waiting(ready.Progress{})
	})
}

func (r *run) load(ctx context.Context, head *release.Release, revision release.Revision) (*release.Record, error) {
	record, err := r.store().Load(ctx, head, revision)
	if err != nil {
		return nil, err
	}
	r.learnSecrets(&record.Content)
	if head.Tool == object.Helm {
		err = r.placeHelms(ctx, record)
	}
	return record, err
}

func (r *run) lock(ctx context.Context, h *history, action release.Action) (*release.Writer, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	// A write that is cut off may still arrive, and would leave a lock that nobody frees.
	ctx, cancel := afterward(ctx)
	defer cancel()
	return r.store().Lock(ctx, h.Release, r.Actor, action, r.lease())
}

// afterward returns a context for setting the record straight, which an interruption does not end.
func afterward(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
}

// unlock makes a last change to the head, even after an interruption, and clears what that leaves unnamed.
func (r *run) unlock(ctx context.Context, w *release.Writer, edit func(*release.Release)) error {
	ctx, cancel := afterward(ctx)
	defer cancel()
	defer w.Abandon()
	if err := w.Update(ctx, edit); err != nil {
		return err
	}
	if err := w.Sweep(ctx); err != nil {
		r.warn("%v", err)
	}
	return w.Unlock(ctx, unchanged)
}

func unchanged(*release.Release) {}

func noRevision(head *release.Release, number int) error {
	return fmt.Errorf("release %s has no revision %d; its history goes from %d to %d", head.Name, number, head.Revisions[0].Number, head.Newest().Number)
}
