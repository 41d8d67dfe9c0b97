package inspect

import (
	"context"
	"slices"
	"sync"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/sys/parallel"
)

// installers has a reader for each installer other than hull. Where several have
// a release of one name, hull's own counts, and then the first of these.
var installers = []func(*kube.Client) release.Reader{
	helm.NewReader,
}

// ListForeign returns the releases of the installers other than hull.
func (s *Session) ListForeign(ctx context.Context, query release.Query) ([]*release.Release, error) {
	if s.inspector.Indexes != nil && query.Name != "" && query.Namespace != "" && !query.History {
		return s.inspector.Indexes.find(ctx, s.Client, query)
	}
	query.Cached = s.inspector.CachedLists
	found := make([][]*release.Release, len(installers))
	err := parallel.Each(installers, func(i int, newReader func(*kube.Client) release.Reader) (err error) {
		found[i], err = newReader(s.Client).List(ctx, query)
		return err
	})
	return slices.Concat(found...), err
}

// Indexes lets many workflows that only read share one list of each namespace's other installers' records.
// A list by name would have the server read all of them each time. Its zero value is ready.
type Indexes struct {
	byNamespace parallel.Memo[string, []release.Entry]
}

func (x *Indexes) find(ctx context.Context, client *kube.Client, query release.Query) ([]*release.Release, error) {
	entries, err := x.byNamespace.Get(query.Namespace, func() ([]release.Entry, error) {
		return indexForeign(ctx, client, release.Query{Namespace: query.Namespace})
	})
	i := slices.IndexFunc(entries, func(e release.Entry) bool { return e.Name == query.Name })
	if err != nil || i < 0 {
		return nil, err
	}
	head, err := entries[i].Open(ctx)
	if head == nil {
		return nil, err
	}
	return []*release.Release{head}, nil
}

func indexForeign(ctx context.Context, client *kube.Client, query release.Query) ([]release.Entry, error) {
	found := make([][]release.Entry, len(installers))
	err := parallel.Each(installers, func(i int, newReader func(*kube.Client) release.Reader) (err error) {
		found[i], err = newReader(client).Index(ctx, query)
		return err
	})
	return slices.Concat(found...), err
}

// index names the releases of every installer. hull's records that cannot be read are returned apart.
func (s *Session) index(ctx context.Context, query release.Query) (entries []release.Entry, unreadable []error, err error) {
	query.Cached = s.inspector.CachedLists
	var foreign []release.Entry
	err = parallel.All(
		func() (err error) {
			entries, unreadable, err = s.indexOwn(ctx, query)
			return err
		},
		func() (err error) {
			foreign, err = indexForeign(ctx, s.Client, query)
			return err
		})
	if err != nil {
		return nil, nil, err
	}
	taken := map[Target]bool{}
	for _, e := range entries {
		taken[Target{Namespace: e.Namespace, Name: e.Name}] = true
	}
	for _, e := range foreign {
		// Both have a record while an adoption is half done, or if Helm kept the history of a release that it uninstalled.
		if target := (Target{Namespace: e.Namespace, Name: e.Name}); !taken[target] {
			taken[target] = true
			entries = append(entries, e)
		} else if e.Deployed {
			s.Warn("%s also has a release %s in namespace %s", e.Tool.Title, e.Name, e.Namespace)
		}
	}
	slices.SortFunc(entries, func(a, b release.Entry) int { return a.Compare(b.Owner) })
	return entries, unreadable, nil
}

// indexOwn names hull's own releases.
func (s *Session) indexOwn(ctx context.Context, query release.Query) (entries []release.Entry, unreadable []error, err error) {
	heads, unreadable, err := s.Store().List(ctx, query.Namespace, query.Name)
	for _, head := range heads {
		entries = append(entries, entryOf(head))
	}
	return entries, unreadable, err
}

func entryOf(head *release.Release) release.Entry {
	decode := func() *release.Release { return head }
	return release.Entry{
		Owner: head.Owner, Deployed: head.Deployed() != nil, Fetch: func(context.Context) (func() *release.Release, error) { return decode, nil },
	}
}

// readForeign fills in the record of another installer's revision.
func (s *Session) readForeign(ctx context.Context, record *release.Record) error {
	record.Finish(record.Release.Read(record))
	if record.Err != nil {
		return record.Err
	}
	content := &record.Content
	if record.Release.Tool.AsRendered {
		for _, objects := range content.Lists() {
			if err := s.Place(ctx, objects, record.Release.Marks().Namespace, asBuiltIn); err != nil {
				return err
			}
		}
		content.Objects = object.Distinct(content.Objects)
	}
	for _, o := range content.Objects {
		content.Holdings = append(content.Holdings, release.Holding{Ref: o.Ref()})
	}
	return nil
}

// asBuiltIn goes by hull's table of kinds, for one that the cluster no longer serves.
func asBuiltIn(o object.Object, _ error) (namespaced bool, err error) {
	return !schema.ClusterScoped(o.APIVersion(), o.Kind()), nil
}

// Driver returns the program that drives another installer's release, given its objects as they run.
func (s *Session) Driver(ctx context.Context, record *release.Record, running []object.Object) release.Driver {
	if record.Release.Tool != object.Helm {
		return release.Driver{}
	}
	s.k3s.once.Do(func() {
		kinds, _, _ := s.Client.Stored(ctx) // Whoever may not read these is only not told of k3s.
		if kind, served := kinds[helm.K3sChart]; served {
			s.k3s.charts, _ = s.Client.Unconfined().List(ctx, kind, kube.Query{})
		}
	})
	return helm.DriverOf(record.Release, slices.Concat(running, record.Content.Objects), s.k3s.charts)
}

type k3sCharts struct {
	once   sync.Once
	charts []object.Object
}
