package inspect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/applied"
	"hull.dev/hull/internal/sys/parallel"
)

// Rest is the objects that are in no release.
type Rest struct {
	Groups    []applied.Group
	Unmanaged []drift.Unmanaged
	// Unreadable names each kind that could not be listed, and why.
	Unreadable []string
}

// KindsIn returns the kinds that can have objects in a namespace, or in the cluster for "", and names the APIs that are down.
func (s *Session) KindsIn(ctx context.Context, namespace string) (kinds []kube.Resource, unreadable []string, err error) {
	stored, down, err := s.Client.Stored(ctx)
	for _, api := range down {
		unreadable = append(unreadable, fmt.Sprintf("the API %s: its server does not answer", api))
	}
	return slices.DeleteFunc(slices.Collect(maps.Values(stored)), func(kind kube.Resource) bool {
		return !applied.Covers(kind.GroupKind()) || namespace != "" && !kind.Namespaced
	}), unreadable, err
}

// listRest lists the metadata of every kind in a namespace, or in the cluster for "".
func (s *Session) listRest(ctx context.Context, namespace string, inRelease func(object.ID) bool) (Rest, error) {
	ctx = kube.WithWarnings(ctx, func(string) {}) // They are about kinds that the user did not choose.
	kinds, unreadable, err := s.KindsIn(ctx, namespace)
	if err != nil {
		return Rest{}, err
	}
	var mu sync.Mutex
	var seen []applied.Seen
	err = parallel.Each(kinds, func(_ int, kind kube.Resource) error {
		err := s.Client.EachName(ctx, kind, kube.Query{Namespace: namespace}, func(o object.Object) {
			if one, counts := applied.See(o); counts {
				mu.Lock()
				defer mu.Unlock()
				seen = append(seen, one)
			}
		})
		if err == nil || kube.Fatal(err) {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		unreadable = append(unreadable, Unlisted(kind, err))
		return nil
	})
	if err != nil {
		return Rest{}, err
	}
	inventories, unlisted, err := s.Inventories(ctx)
	rest := SortRest(seen, inventories, namespace, inRelease)
	rest.Unreadable = slices.Compact(slices.Sorted(slices.Values(slices.Concat(unreadable, unlisted))))
	return rest, err
}

// Unlisted says that a kind could not be listed.
func Unlisted(kind kube.Resource, err error) string {
	name := strings.TrimSuffix(kind.Plural+"."+kind.GroupKind().Group, ".")
	if apierrors.IsForbidden(err) {
		return name + ": you may not list them"
	}
	return fmt.Sprintf("%s: %v", name, err)
}

// Inventories reads those of the whole cluster, since an Application seldom stands beside its objects.
func (s *Session) Inventories(ctx context.Context) (inventories []applied.Group, unreadable []string, err error) {
	kinds, _, err := s.Client.Stored(ctx)
	for _, kind := range kinds {
		if !applied.HasInventory(kind.GroupKind()) {
			continue
		}
		objects, err := s.Client.List(ctx, kind, kube.Query{})
		if kube.Fatal(err) {
			return nil, nil, err
		} else if err != nil {
			unreadable = append(unreadable, Unlisted(kind, err))
		}
		for _, o := range objects {
			inventories = append(inventories, applied.Inventory(o))
		}
	}
	return inventories, unreadable, err
}

// SortRest makes no request.
func SortRest(seen []applied.Seen, inventories []applied.Group, namespace string, inRelease func(object.ID) bool) (rest Rest) {
	var unmanaged []applied.Seen
	rest.Groups, unmanaged = applied.Sort(seen, inventories, func(id object.ID) bool {
		return inRelease(id) || namespace != "" && id.Namespace != namespace
	})
	for _, u := range unmanaged {
		rest.Unmanaged = append(rest.Unmanaged, drift.Unmanaged{Ref: u.Ref, CreatedBy: u.Maker, Created: u.Created})
	}
	return rest
}

// EachGroup is EachRelease for the tools that keep no record.
func (s *Session) EachGroup(ctx context.Context, groups []applied.Group, options drift.Options, see func(Comparison)) error {
	const atOnce = 4
	return parallel.Some(atOnce, groups, func(_ int, group applied.Group) error {
		c, err := s.CompareGroup(ctx, group, options)
		if err == nil {
			see(c)
		}
		return err
	})
}

// CompareGroup reads a group's objects. Each brings its own state, if it has one.
func (s *Session) CompareGroup(ctx context.Context, group applied.Group, options drift.Options) (Comparison, error) {
	names := make([]object.Object, len(group.Refs))
	for i, ref := range group.Refs {
		names[i] = ref.Object()
	}
	live, err := s.ReadLive(ctx, group.Tool, names)
	if err != nil {
		return Comparison{}, err
	}
	record := &release.Record{Release: &release.Release{Owner: group.Owner}}
	var views []drift.Views
	for _, v := range live.Views(group.Refs, &release.Record{Content: release.Content{Objects: names}}, Scaled(live.Autoscalers)) {
		state := applied.StateOf(v.Running, group.Tool)
		if v.Stateless = !state.Exists() || state.APIVersion() != v.Running.APIVersion(); !v.Stateless {
			v.State = state
			record.Content.Objects = append(record.Content.Objects, state)
		}
		// kubectl keeps no list, so what has gone since it was seen is not missing.
		if v.Running.Exists() || v.Unreadable != nil || group.Tool != object.Kubectl {
			views = append(views, v)
		}
	}
	return s.ForRelease().comparison(ctx, record, views, options), nil
}

// gatherUnreleased compares manifests that have no release. The state of each is its last-applied annotation, or else itself.
func (s *Session) gatherUnreleased(ctx context.Context, request DriftRequest, record *release.Record) (Comparison, error) {
	view, err := s.renderPackage(ctx, request, record)
	if err != nil {
		return Comparison{}, err
	}
	named := slices.Clone(view.Objects)
	if err := s.placePackage(ctx, named, view, record); err != nil {
		return Comparison{}, err
	}
	live, err := s.ReadLive(ctx, object.Kubectl, named)
	if err != nil {
		return Comparison{}, err
	}
	var states release.Content
	for _, o := range named {
		if running := live.Running(o.Ref()); running.Exists() {
			s.LearnOwners(ctx, running)
			states.Objects = append(states.Objects, cmp.Or(lastApplied(running), running))
		}
	}
	if err := s.finishPackage(ctx, view, &states, record); err != nil {
		return Comparison{}, err
	}
	record.Content.Objects = view.Objects
	views := view.marking(live.releaseViews(record, view.Objects, Scaled(live.Autoscalers)))
	for i, v := range views {
		state := lastApplied(v.Running)
		if views[i].Assumed = !state.Exists() || state.APIVersion() != v.Package.APIVersion(); !views[i].Assumed {
			views[i].State = likeManifest(state, v.Package)
		}
	}
	c := s.comparison(ctx, record, views, request.Options)
	c.Uncompared = view.Uncompared
	return c, nil
}

func lastApplied(running object.Object) object.Object {
	seen, _ := applied.See(running)
	return applied.StateOf(running, seen.Owner.Tool)
}

// likeManifest takes out the empty annotations that kubectl leaves in its copy of a manifest.
func likeManifest(state, manifest object.Object) object.Object {
	if state.Get("metadata", "annotations").IsZero() && manifest.Get("metadata", "annotations").IsZero() {
		return state.Set(manifest.Get("metadata", "annotations"), "metadata", "annotations")
	}
	return state
}
