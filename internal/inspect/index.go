package inspect

import (
	"context"
	"slices"

	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

// index names the releases of every installer, in order, without reading their content.
// It returns an error in unreadable for each of hull's heads that cannot be read.
func (s *Session) index(ctx context.Context, query release.Query) (entries []release.Entry, unreadable []error, err error) {
	query.Cached = s.inspector.CachedLists
	var own, foreign []release.Entry
	err = parallel.All(
		func() (err error) {
			own, unreadable, err = s.indexOwn(ctx, query)
			return err
		},
		func() (err error) {
			foreign, err = indexForeign(ctx, s.Client, query)
			return err
		})
	if err != nil {
		return nil, nil, err
	}

	// Two installers have a record of one name while an adoption is half done, or if Helm
	// kept the history of a release that it uninstalled. The first one counts.
	taken := map[Target]bool{}
	for _, e := range slices.Concat(own, foreign) {
		target := Target{Namespace: e.Namespace, Name: e.Name}
		if !taken[target] {
			taken[target] = true
			entries = append(entries, e)
		} else if e.Deployed {
			s.Warn("%s also has a release %s in namespace %s", e.Tool.Title, e.Name, e.Namespace)
		}
	}
	slices.SortFunc(entries, func(a, b release.Entry) int { return a.Compare(b.Owner) })
	return entries, unreadable, nil
}

// indexOwn names hull's own releases. Their heads are small, so it reads those whole, and an entry's Fetch makes no request.
func (s *Session) indexOwn(ctx context.Context, query release.Query) (entries []release.Entry, unreadable []error, err error) {
	heads, unreadable, err := s.Store().List(ctx, query.Namespace, query.Name)
	for _, head := range heads {
		decode := func() *release.Release { return head }
		entries = append(entries, release.Entry{
			Owner:    head.Owner,
			Deployed: head.Deployed() != nil,
			Changed:  head.LastRun(),
			Fetch:    func(context.Context) (func() *release.Release, error) { return decode, nil },
		})
	}
	return entries, unreadable, err
}

func indexForeign(ctx context.Context, client *kube.Client, query release.Query) ([]release.Entry, error) {
	return askForeign(client, func(reader release.Reader) ([]release.Entry, error) { return reader.Index(ctx, query) })
}

// Indexes caches the index of other installers' releases in each namespace, for many workflows that only read. Without it,
// each would list its release by label, and the server would read all the namespace's Secrets each time.
// It caches the pods too. Its zero value is ready.
type Indexes struct {
	byNamespace parallel.Memo[string, []release.Entry]
	pods        PodLists
}

// find returns the one release that a query names, or none.
func (x *Indexes) find(ctx context.Context, client *kube.Client, query release.Query) ([]*release.Release, error) {
	entries, err := x.byNamespace.Get(query.Namespace, func() ([]release.Entry, error) {
		return indexForeign(ctx, client, release.Query{Namespace: query.Namespace})
	})
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(entries, func(e release.Entry) bool { return e.Name == query.Name })
	if i < 0 {
		return nil, nil
	}
	head, err := entries[i].Open(ctx)
	if head == nil {
		return nil, err
	}
	return []*release.Release{head}, nil
}
