package deploy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"hull.dev/hull/internal/drift"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/parallel"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
)

// DriftRequest asks how the views of one release differ.
type DriftRequest struct {
	Target
	// Source is nil to compare only the state and what is running.
	Source source.Source
	Values Values
	drift.Options
}

// Drift compares the views of one release. It only gets and lists.
func (d *Deployer) Drift(ctx context.Context, request DriftRequest) (drift.Release, error) {
	return perform(ctx, d, func(ctx context.Context, r *run) (drift.Release, error) {
		var record *release.Record
		err := parallel.All(
			func() error { return r.client.Discover(ctx) },
			func() (err error) {
				record, err = r.state(ctx, request)
				return err
			})
		if err != nil {
			return drift.Release{}, err
		}

		var rendered []object.Object
		var s *survey
		err = parallel.All(
			func() (err error) {
				s, err = r.survey(ctx, record.Release.Tool, record.Content.Objects)
				return err
			},
			func() (err error) {
				if request.ThreeWay = request.Source != nil; request.ThreeWay {
					rendered, err = r.packageView(ctx, request, record)
				}
				return err
			})
		if err != nil {
			return drift.Release{}, err
		}
		return s.compare(record, rendered, scaled(s.autoscalers), request.Options), nil
	})
}

// state returns the deployed revision. Given a package, a release without one has an empty state.
func (r *run) state(ctx context.Context, request DriftRequest) (*release.Record, error) {
	head, err := r.find(ctx, request.Target)
	if err == nil && head.Deployed() != nil {
		r.warnUnsettled(head)
		return r.load(ctx, head, *head.Deployed())
	}
	if _, absent := errors.AsType[*NotFoundError](err); absent {
		head = &release.Release{Owner: object.Owner{Tool: object.Hull, Namespace: request.Namespace, Name: request.Name}}
	} else if err != nil {
		return nil, err
	} else {
		err = notDeployed(head)
	}
	if request.Source == nil {
		return nil, err
	}
	r.warn("%v, so every object is to be created", err)
	return &release.Record{Release: head}, nil
}

func notDeployed(head *release.Release) error {
	if head.Uninstalling {
		return fmt.Errorf("release %s in namespace %s is being uninstalled", head.Name, head.Namespace)
	}
	return fmt.Errorf("release %s in namespace %s has no deployed revision", head.Name, head.Namespace)
}

func (r *run) warnUnsettled(head *release.Release) {
	switch {
	case head.Uninstalling:
		r.warn("%v", notDeployed(head))
	case head.Unsettled():
		r.warn("revision %d of %s is %s, so some drift from revision %d may be its work", head.Newest().Number, head.Name, head.Newest().Status, head.Deployed().Number)
	}
}

// packageView renders as the deployed revision was rendered, so that only real changes show.
func (r *run) packageView(ctx context.Context, request DriftRequest, record *release.Record) ([]object.Object, error) {
	in, err := r.renderInput(ctx, &history{Release: record.Release, deployed: record, newest: record}, request.Values)
	if err != nil {
		return nil, err
	}
	in.Revision = max(in.Revision, 1)
	rendered, err := source.RenderLike(ctx, request.Source, in, &record.Content)
	if err != nil {
		return nil, err
	}
	r.learnSecrets(&rendered.Content)

	clusterScoped := map[object.GroupKind]bool{}
	for _, o := range record.Content.Objects {
		clusterScoped[o.ID().GroupKind] = o.Namespace() == ""
	}
	for _, o := range slices.Concat(rendered.CRDs, rendered.Objects) {
		if object.CRD.Is(o) {
			clusterScoped[object.Defines(o)] = o.GetText("spec", "scope") == "Cluster"
		}
	}
	return rendered.Objects, r.place(ctx, rendered.Objects, in.Namespace, func(o object.Object, _ error) (bool, error) {
		return !clusterScoped[o.ID().GroupKind], nil
	})
}

func (s *survey) compare(record *release.Record, rendered []object.Object, autoscaled map[object.ID]bool, options drift.Options) drift.Release {
	views := s.views(object.Refs(record.Content.Objects), record, autoscaled)
	for id, v := range views {
		if v.Running.Exists() && v.Running.APIVersion() != v.State.APIVersion() {
			v.Unreadable = fmt.Errorf("the cluster no longer serves it in %s, but in %s", v.State.APIVersion(), v.Running.APIVersion())
			views[id] = v
		}
	}
	for _, o := range rendered {
		v := views[o.ID()]
		v.Package = o
		views[o.ID()] = v
	}
	head := record.Release
	options.Tool = head.Tool
	return drift.Release{
		Name: head.Name, Namespace: head.Namespace, Revision: record.Revision.Number, ManagedBy: head.Tool, ThreeWay: options.ThreeWay,
		Findings: drift.Compare(slices.Collect(maps.Values(views)), options),
	}
}
