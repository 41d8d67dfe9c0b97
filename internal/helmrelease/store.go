// Package helmrelease reads the releases of Helm 3 and 4 from Helm's own records,
// and presents them in the types of hull's. It does not link Helm.
//
// Helm keeps each revision in a Secret or a ConfigMap, and finds them by their
// label owner=helm. To hide a release from Helm is to change that label.
package helmrelease

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/parallel"
	"hull.dev/hull/internal/release"
)

const (
	visible = "helm"
	hidden  = "adopted-by-hull"
)

// Store reads Helm's records.
type Store struct {
	Client *kube.Client
	// Cached spares the server work, and may miss what Helm wrote a moment ago.
	Cached bool
}

// Query narrows a list. An empty namespace or name means all.
type Query struct {
	Namespace, Name string
	// History includes the superseded revisions, which are most of Helm's data.
	History bool
}

// List returns Helm's releases. One that cannot be read is returned all the
// same, and fails when its content is asked for.
func (s Store) List(ctx context.Context, query Query) ([]*release.Release, error) {
	selector := "owner=" + visible
	if query.Name != "" {
		selector += ",name=" + query.Name
	}
	if !query.History {
		selector += ",status!=superseded"
	}
	holders, err := s.holders(ctx, query.Namespace, selector, s.Client.List)
	if err != nil {
		return nil, err
	}

	byOwner := map[object.Owner][]object.Object{}
	var releases []*release.Release
	for _, holder := range holders {
		owner := object.Owner{Tool: object.Helm, Namespace: holder.Namespace(), Name: holder.Label("name")}
		if byOwner[owner] == nil {
			releases = append(releases, &release.Release{Owner: owner})
		}
		byOwner[owner] = append(byOwner[owner], holder)
	}
	release.Sort(releases)
	return releases, parallel.Each(releases, func(_ int, r *release.Release) error {
		assemble(r, byOwner[r.Owner])
		return nil
	})
}

type lister func(context.Context, kube.Resource, kube.Query) ([]object.Object, error)

// holders returns the Secrets and ConfigMaps, oldest revision first. Few keep
// records in ConfigMaps, so it is no fault if those may not be listed.
func (s Store) holders(ctx context.Context, namespace, selector string, list lister) ([]object.Object, error) {
	kinds := []kube.Resource{kube.Secrets, kube.ConfigMaps}
	found := make([][]object.Object, len(kinds))
	err := parallel.Each(kinds, func(i int, kind kube.Resource) (err error) {
		found[i], err = list(ctx, kind, kube.Query{Namespace: namespace, Labels: selector, Cached: s.Cached})
		if err != nil && (kind == kube.Secrets || !apierrors.IsForbidden(err)) {
			return fmt.Errorf("list Helm's releases: %w", err)
		}
		return nil
	})
	holders := slices.DeleteFunc(slices.Concat(found...), func(o object.Object) bool { return !strings.HasPrefix(o.Name(), "sh.helm.release.v1.") })
	slices.SortStableFunc(holders, func(a, b object.Object) int { return cmp.Compare(versionOf(a), versionOf(b)) })
	return holders, err
}

func versionOf(holder object.Object) int {
	version, _ := strconv.Atoi(holder.Label("version"))
	return version
}

func assemble(r *release.Release, holders []object.Object) {
	records, faults := map[int]*record{}, map[int]error{}
	for _, holder := range holders {
		revision := release.Revision{Number: versionOf(holder), Status: statusOf(holder.Label("status"))}
		if deployed := r.Deployed(); deployed != nil && revision.Status == release.Deployed {
			deployed.Status = release.Superseded // Helm can leave two.
		}
		stored, err := decode(holder)
		if records[revision.Number] = stored; err == nil {
			stored.describe(&revision)
		} else {
			faults[revision.Number] = fmt.Errorf("%s: %w", holder.Ref(), err)
			revision.Reason = "its record cannot be read: " + err.Error()
		}
		r.Revisions, r.Uninstalling = append(r.Revisions, revision), holder.Label("status") == "uninstalling"
	}
	r.Unreadable = faults[r.Newest().Number]
	r.Read = func(number int) (release.Content, error) {
		if faults[number] != nil {
			return release.Content{}, faults[number]
		}
		return records[number].content()
	}
}

func statusOf(helms string) release.Status {
	switch {
	case strings.HasPrefix(helms, "pending"), helms == "uninstalling":
		return release.Pending
	case slices.Contains([]release.Status{release.Deployed, release.Superseded, release.Uninstalled}, release.Status(helms)):
		return release.Status(helms)
	}
	return release.Failed
}

// Hide makes Helm blind to a release. The newest record goes last, so Helm sees the release whole or not at all.
func (s Store) Hide(ctx context.Context, namespace, name string) error {
	holders, err := s.holders(ctx, namespace, "owner="+visible+",name="+name, s.Client.Names)
	return cmp.Or(err, s.relabel(ctx, holders, hidden))
}

// Keeps reports whether Helm's record of a revision still exists, hidden or not.
func (s Store) Keeps(ctx context.Context, namespace, name string, revision int) (bool, error) {
	selector := fmt.Sprintf("owner in (%s,%s),name=%s,version=%d", visible, hidden, name, revision)
	holders, err := s.holders(ctx, namespace, selector, s.Client.Names)
	return len(holders) > 0, err
}

// Reveal undoes Hide.
func (s Store) Reveal(ctx context.Context, namespace, name string) error {
	holders, err := s.holders(ctx, namespace, "owner="+hidden+",name="+name, s.Client.Names)
	slices.Reverse(holders)
	return cmp.Or(err, s.relabel(ctx, holders, visible))
}

func (s Store) relabel(ctx context.Context, holders []object.Object, owner string) error {
	for _, holder := range holders {
		label := []kube.Assignment{{Pointer: "/metadata/labels/owner", Value: document.NewString(owner)}}
		if _, err := s.Client.Patch(ctx, holder.Ref(), label, kube.WriteOptions{Manager: object.Hull}); err != nil {
			return fmt.Errorf("label %s: %w", holder.Ref(), err)
		}
	}
	return nil
}

// DeleteHidden deletes what Hide has hidden.
func (s Store) DeleteHidden(ctx context.Context, namespace, name string) error {
	holders, err := s.holders(ctx, namespace, "owner="+hidden+",name="+name, s.Client.Names)
	return cmp.Or(err, parallel.Each(holders, func(_ int, holder object.Object) error { return s.Client.Delete(ctx, holder) }))
}
