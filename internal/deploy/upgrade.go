package deploy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/patch"
)

// Request asks for a release to be as a package renders.
type Request struct {
	inspect.Target
	Source source.Source
	Values inspect.Values
	Options
	// Install lets the release be new, and Upgrade lets it be deployed already.
	Install, Upgrade bool
	SkipRequires     bool
	// OnlyNewRender makes no revision for drift, or for inputs that render the same.
	OnlyNewRender bool
	// NewRevision makes one even if nothing has changed, as Helm does.
	NewRevision bool
	// WasUp says that this render has been seen ready, so that with OnlyNewRender it is not waited for again.
	WasUp bool
	// ToManifests lets plain manifests take the place of a package or a chart.
	ToManifests bool
	// Wrapped says that the release's chart may be one that helmfile made of those manifests.
	Wrapped bool
	// Regenerate selects the fields whose generated values are drawn anew.
	Regenerate drift.Selectors

	// requiredBy are the releases that are waiting for this one.
	requiredBy []string
}

// ExistsError means that an install found its release deployed, and different.
type ExistsError struct {
	inspect.Target
}

func (e *ExistsError) Error() string {
	return fmt.Sprintf("release %s is already installed in namespace %s", e.Name, e.Namespace)
}

// Deploy installs or upgrades. It writes only what changed or drifted, and
// with nothing to do it makes no revision. A release that was never deployed
// is installed, whichever was asked for.
func (d *Deployer) Deploy(ctx context.Context, request Request) (*Result, error) {
	if d.Secrets == inspect.StandInSecrets && request.DryRun == "" {
		return nil, errStandIns
	}
	return performDespiteLoss(ctx, d, func(ctx context.Context, r *run) (*Result, error) {
		h, err := r.open(ctx, request.Target, request.Options)
		if err != nil {
			return nil, err
		}
		if h.Tool.Foreign && !request.Adopt {
			return nil, r.refuseForeign(ctx, h)
		}
		c, needed, err := r.propose(ctx, h, request)
		if err == nil && h.Tool.Foreign { // Only now, so that a line which cannot work leaves the release Helm's.
			err = r.adoptOnTheWay(ctx, h, request.Options)
		}
		switch {
		case err != nil && request.Upgrade:
			return nil, r.noteRefusal(ctx, h, request.Options, err)
		case err != nil:
			return nil, err
		case !needed:
			return c.confirm(ctx)
		case c.history.isDeployed() && !request.Upgrade:
			return nil, &ExistsError{request.Target}
		}
		return c.execute(ctx)
	})
}

// propose renders and plans, and reports whether a revision is needed.
func (r *run) propose(ctx context.Context, h *history, request Request) (*change, bool, error) {
	if len(h.Revisions) == 0 && !request.Install {
		return nil, false, &inspect.NotFoundError{Target: request.Target}
	}
	if err := checkSource(h.deployed, request); err != nil {
		return nil, false, err
	}
	r.Client.Expect(request.Ahead)
	request.Source = patch.Over(request.Source)
	in, err := r.RenderInput(ctx, request.Source.Grammar(), h.deployed, h.newest, request.Values)
	if err == nil {
		err = request.Source.CheckInstallable(in.Capabilities.KubeVersion)
	}
	if err != nil {
		return nil, false, err
	}
	if len(request.Regenerate) > 0 {
		in.Regenerate = func(id object.ID, field string) bool {
			return request.Regenerate.Patterns(id).Match(diff.Fields(strings.Split(field, ".")...))
		}
	}

	if h.isDeployed() && !h.needsRewrite() && !request.NewRevision {
		if c, same, err := r.renderAsDeployed(ctx, h, request, in); err != nil || same {
			return c, false, err
		}
	}
	c, err := r.renderAnew(ctx, h, request, in)
	if err != nil {
		return nil, false, err
	}
	if c.pkg.Manifests && !request.ToManifests && sharesNothing(h.deployed.Content.Objects, c.content.Objects) {
		return nil, false, fmt.Errorf("release %s has none of these objects: %w", request.Name, ErrToManifests)
	}
	return c, true, c.decide(ctx, plan.Make)
}

// ErrToManifests refuses what a wrong folder would do to a release.
var ErrToManifests = errors.New("plain manifests would take the place of its package, and all that they lack would be deleted")

func sharesNothing(deployed, next []object.Object) bool {
	index := object.Index(next)
	return len(deployed) > 0 && !slices.ContainsFunc(deployed, func(o object.Object) bool { return index[o.ID()].Exists() })
}

// PostRendererError refuses an upgrade that would drop a post-renderer's work by oversight.
type PostRendererError struct {
	Program string
}

func (e *PostRendererError) Error() string {
	return fmt.Sprintf("the release went through the post-renderer %s, and this run names none", document.Printable(e.Program))
}

func checkSource(deployed *release.Record, request Request) error {
	was := deployed.Revision
	switch program := deployed.Content.Inputs.PostRenderer; {
	case program != "" && request.Values.PostRenderer == nil:
		return &PostRendererError{program}
	case was.Number > 0 && !was.Package.Manifests && request.Source.Package().Manifests && !request.ToManifests && !request.Wrapped:
		return fmt.Errorf("release %s is of %s: %w", request.Name, document.Printable(was.Package.Name), ErrToManifests)
	}
	return nil
}

// DownError means that a run had nothing to write, and that the release is not ready.
type DownError struct {
	Name     string
	Revision int
	Err      error
}

func (e *DownError) Error() string {
	return fmt.Sprintf("nothing changed, and revision %d of %s is not up: %v", e.Revision, e.Name, e.Err)
}

func (e *DownError) Unwrap() error { return e.Err }

// settled reports whether confirm would have nothing to do.
func (c *change) settled() bool {
	ailing := func(s *plan.Step) bool {
		return s.Own() && s.Running.Exists() && ready.Judge(s.Running, ready.JobsFinished).State != ready.Ready
	}
	return !c.history.Tool.Foreign && !c.headIsStale() && !c.knowsMoreSecrets() && !slices.ContainsFunc(c.steps, ailing)
}

func (c *change) headIsStale() bool {
	if c.history.Lock != nil || c.history.Refused != nil {
		return true
	}
	was, next := c.history.Release, *c.history.Release
	c.label(&next)
	sameOrder := next.Order.File == was.Order.File && slices.Equal(next.Order.Needs, was.Order.Needs)
	return !sameOrder || !maps.Equal(next.Labels, was.Labels)
}

// label notes on the head what the options say of the release as a whole.
func (c *change) label(head *release.Release) {
	head.Labels = head.Relabel(c.options.Labels)
	if c.options.Order != nil {
		head.Order = *c.options.Order
	}
}

// confirm ends an upgrade that has nothing to write. It waits as any other does.
func (c *change) confirm(ctx context.Context) (result *Result, err error) {
	result = c.unchanged(c.steps)
	if c.options.DryRun != "" {
		return result, nil
	}
	if c.headIsStale() || c.knowsMoreSecrets() {
		err = c.locked(ctx, func(ctx context.Context, w *store.Writer) error {
			content, err := c.putSecrecy(ctx, w)
			if err != nil {
				return err
			}
			return w.Update(ctx, func(head *release.Release) {
				head.Refused = nil
				c.label(head)
				head.Deployed().Content = content
			})
		})
	}
	if err != nil {
		return nil, err
	}
	if err := c.await(ctx, c.Client, c.steps.Where((*plan.Step).Own)); err != nil {
		return nil, &DownError{c.history.Name, result.Revision, err}
	}
	return result, nil
}
