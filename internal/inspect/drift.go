package inspect

import (
	"cmp"
	"context"
	"errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/sys/parallel"
)

// DriftRequest asks how the views of one release differ.
type DriftRequest struct {
	Target
	// Source is nil to compare only the state and what is running.
	Source source.Source
	Values Values
	// Unwanted compares the release with a package that renders nothing.
	Unwanted bool
	// Pods, unless it is nil, is shared with other comparisons.
	Pods *PodLists
	drift.Options
}

// ofManifests reports whether the source is plain manifests or a kustomization. Those can be compared without a release.
func (r DriftRequest) ofManifests() bool { return r.Source != nil && r.Source.Package().Manifests }

// namedAfterBadFolder reports whether the name is just that of the source's folder, such as _base, and no release can have it.
func (r DriftRequest) namedAfterBadFolder() bool {
	return r.Name == r.Source.ReleaseName() && release.CheckName(r.Name) != nil
}

// Drift compares the views of one release. It only gets and lists.
func (n *Inspector) Drift(ctx context.Context, request DriftRequest) (drift.Release, error) {
	return Perform(ctx, n, func(ctx context.Context, s *Session) (drift.Release, error) {
		c, err := s.Gather(ctx, request)
		if err != nil {
			return drift.Release{}, err
		}
		if c.Record != nil {
			s.explainMasks(&c.Record.Content, c.Name)
		}
		found := c.Findings()
		return found, s.CheckFailOn(request.FailOn, c.Views)
	})
}

// Gather reads one release and its objects, and renders its package if there is one.
func (s *Session) Gather(ctx context.Context, request DriftRequest) (Comparison, error) {
	request.ThreeWay = request.Source != nil || request.Unwanted
	if shared := s.inspector.Indexes; shared != nil {
		request.Pods = &shared.pods
	}
	request.Pods = cmp.Or(request.Pods, &PodLists{})
	var record *release.Record
	err := s.WhileDiscovering(ctx, func() (err error) {
		record, err = s.loadState(ctx, request)
		return err
	})
	if err != nil {
		return Comparison{}, err
	}
	if record == nil {
		return s.gatherManifests(ctx, request)
	}

	view := &packageView{Rendered: &source.Rendered{}}
	var live *Live
	err = parallel.All(
		func() (err error) {
			live, err = s.ReadLive(ctx, record.Release.Tool, record.Content.Objects, record.LeftOver()...)
			return err
		},
		func() error { return s.ListPods(ctx, request.Pods, record.Content.Objects) },
		func() (err error) {
			if request.Source != nil {
				view, err = s.viewPackage(ctx, request, record)
			}
			return err
		})
	if err != nil {
		return Comparison{}, err
	}
	views := view.markLocked(live.releaseViews(record, view.Objects, Scaled(live.Autoscalers)))
	c := s.releaseComparison(ctx, record, views, request.Options)
	c.Uncompared = view.Uncompared
	return s.withPods(ctx, request.Pods, c)
}

// loadState returns the deployed revision, with the attempts after it. Where there is none, a package is
// compared with an empty record. For manifests that have no release at all, it returns nil.
func (s *Session) loadState(ctx context.Context, request DriftRequest) (*release.Record, error) {
	if request.ofManifests() {
		request.Search = false // Manifests need no release, so one of that name in another namespace is likely someone else's.
	}
	head, err := s.Find(ctx, request.Target)
	_, absent := errors.AsType[*NotFoundError](err)
	if request.ofManifests() {
		if absent || request.namedAfterBadFolder() {
			return nil, nil
		}
	}
	switch {
	case absent:
		head = &release.Release{Owner: object.Owner{Tool: object.Hull, Namespace: request.Namespace, Name: request.Name}}
	case err != nil:
		return nil, err
	case head.Deployed() == nil:
		err = NotDeployed(head)
	default:
		return s.loadDeployed(ctx, head)
	}
	if request.Source == nil {
		return nil, err
	}
	s.Warn("%v, so every object is to be created", err)
	return &release.Record{Release: head}, nil
}

func (s *Session) loadDeployed(ctx context.Context, head *release.Release) (*release.Record, error) {
	s.warnUnfinished(head)
	record, err := s.Load(ctx, head, *head.Deployed())
	if err != nil {
		return nil, err
	}
	if err := s.LoadAttempts(ctx, record); err != nil {
		return nil, err
	}
	return record, nil
}

// warnUnfinished warns if the last run on a deployed release has not finished, since its writes then show as drift.
func (s *Session) warnUnfinished(head *release.Release) {
	switch {
	case head.Uninstalling:
		s.Warn("%v", NotDeployed(head))
	case head.Unfinished():
		s.Warn("revision %d of %s is %s, so it may have caused some of the drift from revision %d",
			head.Newest().Number, head.Name, head.Newest().Status, head.Deployed().Number)
	}
}

// CheckFailOn catches a mistake in --fail-on: it returns an error, or warns, for each pattern that can match nothing among the views.
// If the Inspector has a Witness, it leaves that check to the caller.
func (s *Session) CheckFailOn(failOn drift.Selectors, views []drift.Views) error {
	if s.inspector.Witness != nil {
		s.inspector.Witness(failOn.Witnesses(views))
		return nil
	}
	warnings, err := failOn.CheckFailOn(views)
	s.WarnEach(warnings)
	return err
}
