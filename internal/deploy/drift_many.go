package deploy

import (
	"context"
	"errors"
	"maps"
	"slices"

	"hull.dev/hull/internal/drift"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/parallel"
	"hull.dev/hull/internal/release"
)

// DriftAll compares the state with what is running for every release of a
// namespace, or of the cluster for "". A record that cannot be read is an
// error, and the other releases are still returned.
func (d *Deployer) DriftAll(ctx context.Context, namespace string, options drift.Options) ([]drift.Release, error) {
	return perform(ctx, d, func(ctx context.Context, r *run) ([]drift.Release, error) {
		found, err := r.driftMany(ctx, namespace, func(string) (drift.Options, bool) { return options, true })
		if err == nil && len(found) == 0 {
			if err := r.explainNone(ctx, namespace); err != nil {
				return nil, err
			}
		}
		return found, err
	})
}

// explainNone keeps a check that found nothing to check from passing for a clean one.
func (r *run) explainNone(ctx context.Context, namespace string) error {
	if namespace == "" {
		r.warn("there is no deployed release in the cluster, so nothing was checked")
		return nil
	}
	// Not everyone may read namespaces.
	if found, err := r.client.Get(ctx, namespaceRef(namespace)); err == nil && !found.Exists() {
		return &NoNamespaceError{namespace}
	}
	r.warn("there is no deployed release in namespace %s, so nothing was checked", namespace)
	return nil
}

// DriftAmong is DriftAll for some releases, each with options of its own. It goes by
// what the Deployer's client knows of the cluster's APIs, so many calls can share one discovery.
// To bound its memory it leaves out Helm's releases, and the records that do not fit beside the others.
func (d *Deployer) DriftAmong(ctx context.Context, namespace string, releases map[string]drift.Options) ([]drift.Release, error) {
	return perform(ctx, d, func(ctx context.Context, r *run) ([]drift.Release, error) {
		const roomForEach, fewest = 1 << 20, 8
		r.client, r.onlyOwn, r.room = d.Client, true, roomForEach*int64(max(len(releases), fewest))
		return r.driftMany(ctx, namespace, func(name string) (drift.Options, bool) {
			options, wanted := releases[name]
			return options, wanted
		})
	})
}

// selection says whether a release is to be compared, and how.
type selection func(name string) (drift.Options, bool)

func (r *run) driftMany(ctx context.Context, namespace string, selected selection) ([]drift.Release, error) {
	var records []*release.Record
	var unreadable []error
	err := parallel.All(
		func() error { return r.client.Discover(ctx) },
		func() (err error) {
			records, unreadable, err = r.states(ctx, namespace, selected)
			return err
		})
	if err != nil {
		return nil, err
	}

	objects := map[object.Tool][]object.Object{}
	for _, record := range records {
		objects[record.Release.Tool] = append(objects[record.Release.Tool], record.Content.Objects...)
	}
	found := make([]drift.Release, len(records))
	err = parallel.Each(slices.Collect(maps.Keys(objects)), func(_ int, tool object.Tool) error {
		s, err := r.survey(ctx, tool, objects[tool])
		if err != nil {
			return err
		}
		autoscaled := scaled(s.autoscalers)
		for i, record := range records {
			if options, _ := selected(record.Release.Name); record.Release.Tool == tool {
				found[i] = s.compare(record, nil, autoscaled, options)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return found, errors.Join(unreadable...)
}

// states returns the deployed revision of each release that has one.
func (r *run) states(ctx context.Context, namespace string, selected selection) (records []*release.Record, unreadable []error, err error) {
	heads, unreadable, err := r.heads(ctx, namespace, "")
	if err != nil {
		return nil, nil, err
	}
	for _, head := range heads {
		if _, wanted := selected(head.Name); !wanted {
			continue
		}
		if head.Deployed() != nil {
			r.warnUnsettled(head)
			records = append(records, &release.Record{Release: head, Revision: *head.Deployed()})
		} else if head.Newest().Status != release.Uninstalled {
			r.warn("%v", notDeployed(head))
		}
	}
	err = r.store().Fill(ctx, namespace, records)
	records = slices.DeleteFunc(records, func(record *release.Record) bool {
		if record.Err == nil && record.Release.Tool == object.Helm {
			if err := r.placeHelms(ctx, record); err != nil {
				record.Err = &release.CorruptError{Owner: record.Release.Owner, Err: err}
			}
		}
		unreadable = append(unreadable, record.Err)
		return record.Err != nil
	})
	return records, unreadable, err
}
