// Package helm reads the releases of Helm 3 and 4 from Helm's own records,
// and presents them in the types of hull's. It does not link Helm.
//
// Helm keeps each revision in a Secret or a ConfigMap, and finds them by their
// label owner=helm. To hide a release from Helm is to change that label.
package helm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

const (
	visible = "helm"
	hidden  = "adopted-by-hull"

	holderPrefix = "sh.helm.release.v1."
)

// Store reads Helm's records, and hides them from Helm.
type Store struct {
	Client *kube.Client
}

// NewReader returns the Store as a reader of releases.
func NewReader(client *kube.Client) release.Reader { return Store{client} }

// List returns Helm's releases. One that cannot be read is returned all the
// same, and fails when its content is asked for.
func (s Store) List(ctx context.Context, query release.Query) ([]*release.Release, error) {
	groups, err := holdersByRelease(ctx, query, s.Client.List)
	releases := make([]*release.Release, len(groups))
	parallel.Compute(groups, func(i int, holders []object.Object) { releases[i] = assemble(holders) })
	return releases, err
}

// Index names Helm's releases.
func (s Store) Index(ctx context.Context, query release.Query) (entries []release.Entry, err error) {
	groups, err := holdersByRelease(ctx, query, s.Client.Names)
	for _, names := range groups {
		deployed := slices.ContainsFunc(names, func(o object.Object) bool { return o.Label("status") == string(release.Deployed) })
		entries = append(entries, release.Entry{
			Owner: ownerOf(names[0]), Deployed: deployed,
			Fetch: func(ctx context.Context) (func() *release.Release, error) {
				holders, err := s.fetch(ctx, query, names)
				return func() *release.Release { return assemble(holders) }, err
			},
		})
	}
	return entries, err
}

// fetch gets the holders of one release by their names. If Helm has written to one since, it lists them anew.
func (s Store) fetch(ctx context.Context, query release.Query, names []object.Object) (holders []object.Object, err error) {
	for _, name := range names {
		holder, err := s.Client.Body(ctx, name)
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("read Helm's record: %w", err)
		}
		if holders = append(holders, holder); holder.ResourceVersion() != name.ResourceVersion() {
			query.Namespace, query.Name = name.Namespace(), name.Label("name")
			groups, err := holdersByRelease(ctx, query, s.Client.List)
			return slices.Concat(groups...), err
		}
	}
	return holders, nil
}

func ownerOf(holder object.Object) object.Owner {
	return object.Owner{Tool: object.Helm, Namespace: holder.Namespace(), Name: holder.Label("name")}
}

// holdersByRelease returns them in the order of namespaces and names.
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

// Get returns a release with all its revisions, or nil if Helm has none of that name.
func (s Store) Get(ctx context.Context, namespace, name string) (*release.Release, error) {
	found, err := s.List(ctx, release.Query{Namespace: namespace, Name: name, History: true})
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

type lister func(context.Context, kube.Resource, kube.Query) ([]object.Object, error)

// listHolders returns the Secrets and ConfigMaps, oldest revision first. Few keep
// records in ConfigMaps, so it is no fault if those may not be listed.
func listHolders(ctx context.Context, query kube.Query, list lister) ([]object.Object, error) {
	kinds := []kube.Resource{kube.Secrets, kube.ConfigMaps}
	found := make([][]object.Object, len(kinds))
	err := parallel.Each(kinds, func(i int, kind kube.Resource) (err error) {
		found[i], err = list(ctx, kind, query)
		if err != nil && (kind == kube.Secrets || !apierrors.IsForbidden(err)) {
			return fmt.Errorf("list Helm's releases: %w", err)
		}
		return nil
	})
	holders := slices.DeleteFunc(slices.Concat(found...), func(o object.Object) bool {
		return !strings.HasPrefix(o.Name(), holderPrefix)
	})
	slices.SortStableFunc(holders, func(a, b object.Object) int { return cmp.Compare(versionOf(a), versionOf(b)) })
	return holders, err
}

// names lists holders without their data.
func (s Store) names(ctx context.Context, namespace, selector string) ([]object.Object, error) {
	return listHolders(ctx, kube.Query{Namespace: namespace, Labels: selector}, s.Client.Names)
}

func versionOf(holder object.Object) int {
	version, _ := strconv.Atoi(holder.Label("version"))
	return version
}

// assemble returns nil for no holders.
func assemble(holders []object.Object) *release.Release {
	if len(holders) == 0 {
		return nil
	}
	r := &release.Release{Owner: ownerOf(holders[0])}
	records := map[int]*record{}
	faults := map[int]error{}
	for _, holder := range holders {
		revision := release.Revision{
			Number: versionOf(holder), Status: statusOf(holder.Label("status")),
			Stored: managed.Maker(holder).Time, StoredVersion: holder.ResourceVersion(),
		}
		if deployed := r.Deployed(); deployed != nil && revision.Status == release.Deployed {
			deployed.Status = release.Superseded // Helm can leave two.
		}
		stored, err := decode(holder)
		if records[revision.Number] = stored; err == nil {
			stored.describe(&revision)
			r.ServerSide = stored.ApplyMethod == "ssa"
			r.Target = stored.Namespace
			if r.Driver = driverAmong([]object.Object{holder}); stored.Chart.Metadata.Annotations[fleetAnnotation] != "" {
				r.Driver = fleet
			}
		} else {
			faults[revision.Number] = fmt.Errorf("%s: %w", holder.Ref(), err)
			revision.Reason = "its record cannot be read: " + err.Error()
		}
		r.Revisions = append(r.Revisions, revision)
		r.Uninstalling = holder.Label("status") == "uninstalling"
	}
	r.Labels = userLabels(holders[len(holders)-1])
	r.Unreadable = faults[r.Newest().Number]
	r.Read = func(into *release.Record) error {
		if err := faults[into.Revision.Number]; err != nil {
			return err
		}
		return records[into.Revision.Number].read(into)
	}
	return r
}

// OwnLabels are the labels that Helm sets on its records.
var OwnLabels = []string{"name", "owner", "status", "version", "createdAt", "modifiedAt"}

func userLabels(holder object.Object) (labels map[string]string) {
	for _, f := range holder.Get("metadata", "labels").Entries() {
		if slices.Contains(OwnLabels, f.Key) {
			continue
		}
		if labels == nil {
			labels = map[string]string{}
		}
		labels[f.Key] = f.Value.Text
	}
	return labels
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
	holders, err := s.names(ctx, namespace, "owner="+visible+",name="+name)
	return cmp.Or(err, s.relabel(ctx, holders, hidden))
}

// Reveal undoes Hide.
func (s Store) Reveal(ctx context.Context, namespace, name string) error {
	holders, err := s.names(ctx, namespace, "owner="+hidden+",name="+name)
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
	holders, err := s.names(ctx, namespace, "owner="+hidden+",name="+name)
	return cmp.Or(err, parallel.Each(holders, func(_ int, holder object.Object) error {
		_, err := s.Client.Delete(ctx, holder, func(now object.Object) bool { return now.Label("owner") == hidden })
		return err
	}))
}
