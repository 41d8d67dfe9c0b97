package inspect

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/sys/parallel"
)

// Scope is many releases: those of a namespace, or of the cluster for "".
type Scope struct {
	Namespace string
	// Everything adds the objects that are in no release.
	Everything bool
}

// DriftAll compares the state with what is running for every release of a scope.
// A record that cannot be read is an error, and the other releases are still reported.
func (n *Inspector) DriftAll(ctx context.Context, scope Scope, options drift.Options) (*drift.Report, error) {
	return Perform(ctx, n, func(ctx context.Context, s *Session) (*drift.Report, error) {
		var mu sync.Mutex
		var found []drift.Release
		var witnesses []drift.Views
		held := map[object.ID]bool{}
		see := func(c Comparison) {
			findings, telling := c.Findings(), options.FailOn.Witnesses(c.Views)
			mu.Lock()
			defer mu.Unlock()
			found = append(found, findings)
			witnesses = options.FailOn.Witnesses(append(witnesses, telling...))
			s.explainMasks(&c.Record.Content, c.Record.Release.Name)
			for _, holding := range c.Record.Holdings() {
				takenOver := c.Takeover != nil && slices.Contains(c.Takeover.Objects, holding.Ref)
				held[holding.ID()] = held[holding.ID()] || !takenOver
			}
		}
		corrupt, err := s.EachRelease(ctx, scope.Namespace, options, see)
		var rest Rest
		if err == nil && scope.Everything {
			if rest, err = s.Rest(ctx, scope.Namespace, func(id object.ID) bool { return held[id] }); err == nil {
				err = s.eachGroup(ctx, rest.Groups, options, see)
			}
		}
		if err == nil && len(found)+len(corrupt)+len(rest.Unmanaged) == 0 {
			err = s.explainNone(ctx, scope.Namespace)
		}
		if err != nil {
			return nil, err
		}

		for _, fault := range corrupt {
			rest.Unreadable = append(rest.Unreadable, s.Masker.Text(fault.Error()))
		}
		report := drift.NewReport(drift.Sorted(found)...).Covering(rest.Unreadable)
		if scope.Everything {
			report = report.With(rest.Unmanaged, options)
		}
		if len(found) > 0 {
			corrupt = append(corrupt, s.CheckGate(options.FailOn, witnesses))
		}
		return &report, errors.Join(corrupt...)
	})
}

// explainNone keeps a check that found nothing to check from passing for a clean one.
func (s *Session) explainNone(ctx context.Context, namespace string) error {
	if namespace == "" {
		s.Warn("there is no deployed release in the cluster, so nothing was checked")
		return nil
	}
	// Not everyone may read namespaces.
	if found, err := s.Client.Get(ctx, kube.Namespaces.Ref("", namespace)); err == nil && !found.Exists() {
		return &NoNamespaceError{namespace}
	}
	s.Warn("there is no deployed release in namespace %s, so nothing was checked", namespace)
	return nil
}

// DriftAmong is DriftAll for some of hull's own releases, each with options of its own. It goes
// by what the Inspector's client knows of the cluster's APIs, so many calls can share one discovery.
// To bound its memory it leaves out the records that do not fit beside the others, and those that cannot be read.
func (n *Inspector) DriftAmong(ctx context.Context, namespace string, wanted map[string]drift.Options) ([]drift.Release, error) {
	const bytesForEach, fewest = 1 << 20, 8
	bounded := store.Store{Client: n.Client, MemoryLimit: bytesForEach * int64(max(len(wanted), fewest))}
	return Perform(ctx, n, func(ctx context.Context, s *Session) ([]drift.Release, error) {
		s = s.With(n.Client)
		var records []*release.Record
		err := s.WhileDiscovering(ctx, func() error {
			heads, _, err := bounded.List(ctx, namespace, "")
			if err != nil {
				return err
			}
			for _, head := range heads {
				if _, isWanted := wanted[head.Name]; isWanted && head.Deployed() != nil {
					records = append(records, &release.Record{Release: head, Revision: *head.Deployed()})
				}
			}
			return bounded.Fill(ctx, namespace, records)
		})
		records = slices.DeleteFunc(records, func(record *release.Record) bool { return record.Err != nil })
		for _, record := range records {
			err = cmp.Or(err, s.LoadAttempts(ctx, record))
		}
		if err != nil {
			return nil, err
		}
		var found []drift.Release
		err = s.compareAll(ctx, records, func(name string) drift.Options { return wanted[name] }, func(c Comparison) {
			found = append(found, c.Findings())
		})
		return found, err
	})
}

// compareAll reads the objects of each installer's releases together, and shows the releases to see one after another.
func (s *Session) compareAll(
	ctx context.Context, records []*release.Record, optionsFor func(name string) drift.Options, see func(Comparison),
) error {
	objects := map[object.Tool][]object.Object{}
	leftOver := map[object.Tool][]object.Ref{}
	for _, record := range records {
		tool := record.Release.Tool
		objects[tool] = append(objects[tool], record.Content.Objects...)
		leftOver[tool] = append(leftOver[tool], record.LeftOver()...)
	}
	tools := slices.Collect(maps.Keys(objects))
	lives := make([]*Live, len(tools))
	err := parallel.Each(tools, func(i int, tool object.Tool) (err error) {
		lives[i], err = s.ReadLive(ctx, tool, objects[tool], leftOver[tool]...)
		return err
	})
	if err != nil {
		return err
	}
	for i, live := range lives {
		autoscaled := Scaled(live.Autoscalers)
		for _, record := range records {
			if record.Release.Tool == tools[i] {
				own := s.ForRelease()
				own.learnRecord(record)
				see(own.comparison(ctx, record, live.releaseViews(record, nil, autoscaled), optionsFor(record.Release.Name)))
			}
		}
	}
	return nil
}
