package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/envdiff"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

// Location is one side of a comparison: a namespace of a cluster, or all of the cluster for "".
type Location struct {
	*Inspector
	Namespace string
	// Label names it in the report.
	Label string
}

// CompareRequest asks how the releases of two locations differ.
type CompareRequest struct {
	From, To Location
	// Name is empty for all releases.
	Name    string
	Options drift.Options
}

// Compare compares what runs in two locations. It only gets and lists, and has a few releases in memory at a time.
func Compare(ctx context.Context, request CompareRequest) (envdiff.Report, error) {
	return Perform(ctx, request.From.Inspector, func(ctx context.Context, from *Session) (envdiff.Report, error) {
		return Perform(ctx, request.To.Inspector, func(ctx context.Context, to *Session) (envdiff.Report, error) {
			return compareLocations(ctx, request, [2]*indexed{{Session: from, location: request.From}, {Session: to, location: request.To}})
		})
	})
}

// indexed is a location with the names of its releases.
type indexed struct {
	*Session
	location Location
	entries  []release.Entry
}

func compareLocations(ctx context.Context, request CompareRequest, sides [2]*indexed) (envdiff.Report, error) {
	err := parallel.Each(sides[:], func(_ int, side *indexed) error { return side.wrap(side.readIndex(ctx, request.Name)) })
	if err != nil {
		return envdiff.Report{}, err
	}
	from, to := sides[0], sides[1]
	pairs := envdiff.PairInScope(request.From.Namespace, from.names(), to.names())
	releases, unreadable := make([]envdiff.Release, len(pairs)), make([]string, len(pairs))
	const atOnce = 8
	err = parallel.Some(atOnce, pairs, func(i int, pair envdiff.Pair) error {
		m := &mask.Masker{ShowSecrets: request.From.ShowSecrets}
		var read [2]*envdiff.Side
		err := parallel.Each([]int{pair.From, pair.To}, func(side, index int) (err error) {
			read[side], err = sides[side].readSide(ctx, index, m, request.Options)
			return sides[side].wrap(m.Error(err))
		})
		if _, corrupt := errors.AsType[*release.CorruptError](err); corrupt {
			unreadable[i] = err.Error()
			return nil
		}
		if err == nil && cmp.Or(read[:]...) != nil {
			releases[i] = envdiff.Compare(read[0], read[1], request.Options.Ignore, m)
		}
		return err
	})
	releases = slices.DeleteFunc(releases, func(r envdiff.Release) bool { return r.Name == "" })
	unreadable = slices.DeleteFunc(unreadable, func(reason string) bool { return reason == "" })
	if err == nil && len(releases)+len(unreadable) == 0 {
		err = fmt.Errorf("neither %s nor %s has %s", from.location.Label, to.location.Label, releaseOrAny(request.Name))
	}
	return envdiff.NewReport(from.location.Label, to.location.Label, releases, unreadable), err
}

func releaseOrAny(name string) string {
	if name == "" {
		return "a release of Helm or hull"
	}
	return "the release " + name
}

func (x *indexed) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("in %s: %w", x.location.Label, err)
}

func (x *indexed) readIndex(ctx context.Context, name string) error {
	var unreadable []error
	err := x.WhileDiscovering(ctx, func() (err error) {
		x.entries, unreadable, err = x.index(ctx, release.Query{Namespace: x.location.Namespace, Name: name})
		return err
	})
	// A release whose head cannot be read must not pass for one that is absent.
	for _, corrupt := range unreadable {
		if broken, ok := errors.AsType[*release.CorruptError](corrupt); ok {
			fail := func(context.Context) (func() *release.Release, error) { return nil, corrupt }
			x.entries = append(x.entries, release.Entry{Owner: broken.Owner, Fetch: fail})
		}
	}
	if err == nil && len(x.entries) == 0 {
		return x.checkNamespace(ctx, x.location.Namespace)
	}
	return err
}

func (x *indexed) names() []envdiff.Name {
	names := make([]envdiff.Name, len(x.entries))
	for i, e := range x.entries {
		names[i] = envdiff.Name{Namespace: e.Namespace, Name: e.Name}
	}
	return names
}

// readSide reads one of the entries with its running objects. It returns nil for the index -1, and for a release that was uninstalled.
func (x *indexed) readSide(ctx context.Context, index int, m *mask.Masker, options drift.Options) (*envdiff.Side, error) {
	if index < 0 {
		return nil, nil
	}
	head, err := x.entries[index].Open(ctx)
	if head == nil || head.Newest() == nil {
		return nil, err
	}
	if head.Newest().Status == release.Uninstalled {
		return nil, nil
	}
	s := x.WithMasker(m)
	record, err := s.Load(ctx, head, *cmp.Or(head.Deployed(), head.Newest()))
	if err != nil {
		return nil, err
	}
	if err := s.LoadAttempts(ctx, record); err != nil {
		return nil, err
	}
	live, err := s.ReadLive(ctx, head.Tool, record.Content.Objects, record.LeftOver()...)
	if err != nil {
		return nil, err
	}
	side := &envdiff.Side{
		Deployed: envdiff.Deployed{
			Name: head.Name, Namespace: head.Marks().Namespace, Revision: record.Revision.Number, Package: record.Revision.Package,
		},
		Content: &record.Content, Views: live.releaseViews(record, nil, Scaled(live.Autoscalers)), Options: s.OptionsFor(record, options),
	}
	for i, v := range side.Views {
		if !v.State.Exists() && len(v.Attempted) > 0 { // Only a failed revision has it, but it runs.
			side.Views[i].State = v.Attempted[len(v.Attempted)-1]
		}
	}
	switch takeover := drift.TakeoverOf(side.Views); {
	case head.Unfinished() || head.Deployed() == nil:
		side.Trouble = fmt.Sprintf("revision %d: %s", head.Newest().Number, head.Newest().Status)
	case takeover != nil:
		side.Trouble = "the record is outdated: " + takeover.String()
	}
	return side, nil
}
