package helm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

// Store reads Helm's records, and hides them from Helm.
type Store struct {
	Client *kube.Client
}

// NewReader returns the Store as a reader of releases.
func NewReader(client *kube.Client) release.Reader { return Store{client} }

// Get returns a release with all its revisions, or nil if Helm has none of that name.
func (s Store) Get(ctx context.Context, namespace, name string) (*release.Release, error) {
	found, err := s.List(ctx, release.Query{Namespace: namespace, Name: name, History: true})
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

// List returns Helm's releases. One that cannot be read is returned too, and fails when its content is asked for.
func (s Store) List(ctx context.Context, query release.Query) ([]*release.Release, error) {
	groups, err := holdersByRelease(ctx, query, s.Client.List)
	releases := make([]*release.Release, len(groups))
	parallel.Compute(groups, func(i int, holders []object.Object) { releases[i] = assemble(holders) })
	return releases, err
}

// Index names Helm's releases. It reads only the metadata of their holders.
func (s Store) Index(ctx context.Context, query release.Query) (entries []release.Entry, err error) {
	isDeployed := func(holder object.Object) bool { return holder.Label("status") == string(release.Deployed) }
	groups, err := holdersByRelease(ctx, query, s.Client.Names)
	for _, listed := range groups {
		entries = append(entries, release.Entry{
			Owner:    ownerOf(listed[0]),
			Deployed: slices.ContainsFunc(listed, isDeployed),
			Changed:  lastWrite(listed[len(listed)-1]),
			Fetch: func(ctx context.Context) (func() *release.Release, error) {
				holders, err := s.fetch(ctx, query, listed)
				return func() *release.Release { return assemble(holders) }, err
			},
		})
	}
	return entries, err
}

func lastWrite(holder object.Object) time.Time {
	written, _ := time.Parse(time.RFC3339, max(holder.LastWrite(), holder.Created()))
	return written
}

// fetch gets the holders of one release whole, given their metadata. If one has changed since it was listed, Helm may
// have added others, so the release is listed again. That also serves a user who may list Secrets, but not get them.
func (s Store) fetch(ctx context.Context, query release.Query, listed []object.Object) (holders []object.Object, err error) {
	for _, metadata := range listed {
		holder, err := s.Client.Body(ctx, metadata)
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("read Helm's record: %w", err)
		}
		if holder.ResourceVersion() != metadata.ResourceVersion() {
			query.Namespace, query.Name = metadata.Namespace(), metadata.Label("name")
			groups, err := holdersByRelease(ctx, query, s.Client.List)
			return slices.Concat(groups...), err
		}
		holders = append(holders, holder)
	}
	return holders, nil
}

// A lister is the client's List or, for the metadata alone, its Names.
type lister func(context.Context, kube.Resource, kube.Query) ([]object.Object, error)

// holdersByRelease returns the holders of each release, in the order of namespaces and names.
func holdersByRelease(ctx context.Context, query release.Query, list lister) ([][]object.Object, error) {
	selector := "owner=" + visible
	if query.Name != "" {
		selector += ",name=" + query.Name
	}
	if !query.History {
		selector += ",status!=superseded"
	}
	holders, err := listHolders(ctx, kube.Query{Namespace: query.Namespace, Labels: selector, Cached: query.Cached}, list)
	if err != nil {
		return nil, err
	}
	byOwner := map[object.Owner][]object.Object{}
	for _, holder := range holders {
		byOwner[ownerOf(holder)] = append(byOwner[ownerOf(holder)], holder)
	}
	return slices.SortedFunc(maps.Values(byOwner), func(a, b []object.Object) int { return ownerOf(a[0]).Compare(ownerOf(b[0])) }), nil
}

// listHolders returns the matching Secrets and ConfigMaps, oldest revision first.
func listHolders(ctx context.Context, query kube.Query, list lister) ([]object.Object, error) {
	kinds := []kube.Resource{kube.Secrets, kube.ConfigMaps}
	found := make([][]object.Object, len(kinds))
	err := parallel.Each(kinds, func(i int, kind kube.Resource) (err error) {
		found[i], err = list(ctx, kind, query)
		if kind == kube.ConfigMaps && apierrors.IsForbidden(err) {
			return nil // Few keep records there, so a user need not be allowed to list them.
		}
		if err != nil {
			return fmt.Errorf("list Helm's releases: %w", err)
		}
		return nil
	})
	holders := slices.DeleteFunc(slices.Concat(found...), func(o object.Object) bool {
		return !strings.HasPrefix(o.Name(), holderPrefix)
	})
	slices.SortStableFunc(holders, func(a, b object.Object) int { return cmp.Compare(revisionOf(a), revisionOf(b)) })
	return holders, err
}
