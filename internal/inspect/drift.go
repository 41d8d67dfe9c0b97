package inspect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube/offer"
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
	drift.Options
}

// Drift compares the views of one release. It only gets and lists.
func (n *Inspector) Drift(ctx context.Context, request DriftRequest) (drift.Release, error) {
	return Perform(ctx, n, func(ctx context.Context, s *Session) (drift.Release, error) {
		c, err := s.Gather(ctx, request)
		if err != nil {
			return drift.Release{}, err
		}
		s.explainMasks(&c.Record.Content, c.Record.Release.Name)
		return c.Findings(), s.CheckGate(request.FailOn, c.Views)
	})
}

// Comparison is one release with the views of its objects.
type Comparison struct {
	Record     *release.Record
	Driver     release.Driver
	Views      []drift.Views
	Options    drift.Options
	Uncompared release.Uncompared
	// Takeover is nil unless the record is outdated. Views lacks the objects that it names.
	Takeover *drift.Takeover

	target   offer.Target
	warnings []error
}

// Findings compares the views.
func (c Comparison) Findings() drift.Release {
	head := c.Record.Release
	found := drift.Release{
		Name: head.Name, Namespace: head.Namespace, Revision: c.Record.Revision.Number, ManagedBy: head.Tool, DrivenBy: c.Driver.Name,
		ThreeWay: c.Options.ThreeWay, Unsettled: head.Lock != nil || head.Unsettled(), Objects: len(c.Views),
		Findings: drift.Compare(c.Views, c.Options), Uncompared: c.Uncompared, OutdatedBy: c.Takeover, Target: c.target,
		Warnings: c.warnings,
	}
	if c.Takeover != nil {
		found.Undoable = nil
	}
	return found
}

// checkCurrent returns an *OutdatedError for a record that is outdated.
func (c Comparison) checkCurrent() error {
	if c.Takeover != nil {
		return &OutdatedError{c.Record.Release.Owner, c.Takeover}
	}
	return nil
}

// Gather reads one release and its objects, and renders its package if there is one.
func (s *Session) Gather(ctx context.Context, request DriftRequest) (Comparison, error) {
	request.ThreeWay = request.Source != nil || request.Unwanted
	var record *release.Record
	err := s.WhileDiscovering(ctx, func() (err error) {
		if record, err = s.state(ctx, request); err != nil {
			return err
		}
		return s.LoadAttempts(ctx, record)
	})
	if err != nil {
		return Comparison{}, err
	}

	if record.Release.Tool.Recordless {
		return s.gatherUnreleased(ctx, request, record)
	}

	view := &packageView{Rendered: &source.Rendered{}}
	var live *Live
	err = parallel.All(
		func() (err error) {
			live, err = s.ReadLive(ctx, record.Release.Tool, record.Content.Objects, record.LeftOver()...)
			return err
		},
		func() (err error) {
			if request.Source != nil {
				view, err = s.viewPackage(ctx, request, record)
			}
			return err
		})
	if err != nil {
		return Comparison{}, err
	}
	c := s.comparison(ctx, record, view.marking(live.releaseViews(record, view.Objects, Scaled(live.Autoscalers))), request.Options)
	c.Uncompared = view.Uncompared
	return c, nil
}

func (s *Session) comparison(ctx context.Context, record *release.Record, views []drift.Views, options drift.Options) Comparison {
	running := make([]object.Object, len(views))
	for i, v := range views {
		running[i] = v.Running
	}
	c := Comparison{
		Record: record, Driver: s.Driver(ctx, record, running), Views: views, Options: s.OptionsFor(record, options),
		Takeover: drift.TakeoverOf(views), target: s.inspector.Offer,
	}
	if c.Takeover != nil {
		c.Views = slices.DeleteFunc(views, drift.Views.TakenOver)
	}
	c.warnings = c.Options.PrefixWarnings(c.Views)
	s.WarnEach(c.warnings)
	return c
}

// state returns the deployed revision. Given a package, a release without one has an empty state.
func (s *Session) state(ctx context.Context, request DriftRequest) (*release.Record, error) {
	// Manifests need no release, so a namesake elsewhere is likelier another's.
	plain := request.Source != nil && request.Source.Package().Manifests
	request.Search = request.Search && !plain
	head, err := s.Find(ctx, request.Target)
	if err == nil && head.Deployed() != nil {
		s.warnUnfinished(head)
		return s.Load(ctx, head, *head.Deployed())
	}
	// No release has the name of a folder such as _base.
	nameless := plain && request.Name == request.Source.ReleaseName() && release.CheckName(request.Name) != nil
	if _, absent := errors.AsType[*NotFoundError](err); absent || nameless {
		head = &release.Release{Owner: object.Owner{Tool: object.Hull, Namespace: request.Namespace, Name: request.Name}}
		if plain {
			head.Tool = object.Kubectl
			return &release.Record{Release: head}, nil
		}
	} else if err != nil {
		return nil, err
	} else {
		err = NotDeployed(head)
	}
	if request.Source == nil {
		return nil, err
	}
	s.Warn("%v, so every object is to be created", err)
	return &release.Record{Release: head}, nil
}

func (s *Session) warnUnfinished(head *release.Release) {
	switch {
	case head.Uninstalling:
		s.Warn("%v", NotDeployed(head))
	case head.Unsettled():
		s.Warn("revision %d of %s is %s, so some drift from revision %d may be its work",
			head.Newest().Number, head.Name, head.Newest().Status, head.Deployed().Number)
	}
}

// CheckGate refuses or names the patterns of a gate that can select nothing among the views.
func (s *Session) CheckGate(gate drift.Selectors, views []drift.Views) error {
	if s.inspector.Witness != nil {
		s.inspector.Witness(gate.Witnesses(views))
		return nil
	}
	warnings, err := gate.CheckGate(views)
	s.WarnEach(warnings)
	return err
}

func (live *Live) releaseViews(record *release.Record, rendered []object.Object, autoscaled map[object.ID]object.Object) []drift.Views {
	views := live.Views(slices.Concat(object.Refs(record.Content.Objects), record.LeftOver()), record, autoscaled)
	for id, v := range views {
		if owner, _ := v.Running.Owner(); !v.State.Exists() && (owner != record.Release.Marks() || v.Running.Terminating()) {
			delete(views, id) // The failed revision did not come to create it.
		} else if v.State.Exists() && v.Running.Exists() && v.Running.APIVersion() != v.State.APIVersion() {
			v.Unreadable = fmt.Errorf("the cluster no longer serves it in %s, but in %s", v.State.APIVersion(), v.Running.APIVersion())
			views[id] = v
		}
	}
	for _, o := range rendered {
		v := views[o.ID()]
		v.Package = o
		views[o.ID()] = v
	}
	return slices.Collect(maps.Values(views))
}

// OptionsFor completes the options with what they need to know of a release.
func (s *Session) OptionsFor(record *release.Record, options drift.Options) drift.Options {
	head := record.Release
	options.Masker = s.Masker
	options.Owner = head.Owner
	options.Deployed = drift.Window{}
	if head.Tool.Recordless {
		options.Deployed = drift.Always
	} else if deployed := head.Deployed(); deployed != nil {
		options.Deployed = drift.Window{
			Until: deployed.Stored, Version: deployed.StoredVersion, Revision: deployed.Number, Overtaken: head.Newest() != deployed,
		}
		for _, revision := range head.Revisions {
			if revision.Number < deployed.Number && revision.Status != release.Superseded {
				options.Deployed.After = revision.Stored
			}
		}
	}
	return options
}
