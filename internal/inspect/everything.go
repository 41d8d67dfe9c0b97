package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release/applied"
	"hull.dev/hull/internal/sys/parallel"
)

// Rest is the objects that are in no release, which --everything adds to a report.
type Rest struct {
	Groups    []applied.Group
	Unmanaged []drift.Unmanaged
	// Unreadable names each kind, release or Application that could not be read, and why.
	Unreadable []string
}

// Covers reports whether --everything lists a kind in the scope.
func (s Scope) Covers(kind kube.Resource) bool {
	inScope := kind.Namespaced || s.Namespace == ""
	return inScope && applied.Covers(kind.GroupKind())
}

// listRest lists the metadata of every kind in a scope.
func (s *Session) listRest(ctx context.Context, scope Scope, inRelease func(object.ID) bool) (Rest, error) {
	ctx = kube.WithWarnings(ctx, func(string) {}) // The server's warnings would be about kinds that the user did not choose.
	stored, down, err := s.Client.StoredKinds(ctx)
	if err != nil {
		return Rest{}, err
	}
	var unreadable []string
	for _, api := range down {
		unreadable = append(unreadable, fmt.Sprintf("the API %s: its server does not answer", api))
	}
	var kinds []kube.Resource
	for _, kind := range stored {
		if scope.Covers(kind) {
			kinds = append(kinds, kind)
		}
	}

	var mu sync.Mutex
	var seen []applied.Seen
	err = parallel.Each(kinds, func(_ int, kind kube.Resource) error {
		err := s.Client.EachName(ctx, kind, kube.Query{Namespace: scope.Namespace}, func(o object.Object) {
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
	if err != nil {
		return Rest{}, err
	}
	// The objects were listed first, so the record of an install that has begun meanwhile is found.
	gone, err := s.FindGone(ctx, scope.Namespace, ReleasesNamedBy(seen, inRelease))
	if err != nil {
		return Rest{}, err
	}
	rest := SortRest(seen, inventories, scope.Namespace, inRelease, gone)
	rest.Unreadable = slices.Compact(slices.Sorted(slices.Values(slices.Concat(unreadable, unlisted, rest.Unreadable))))
	return rest, nil
}

// Unlisted returns the line of a report that says why a kind could not be listed.
func Unlisted(kind kube.Resource, err error) string {
	name := strings.TrimSuffix(kind.Plural+"."+kind.GroupKind().Group, ".")
	if apierrors.IsForbidden(err) {
		return name + ": you may not list them"
	}
	return fmt.Sprintf("%s: %v", name, err)
}

// Inventories returns what each Argo CD Application and Flux Kustomization says it has applied.
// It lists them in the whole cluster, since they are seldom in the namespace of their objects.
func (s *Session) Inventories(ctx context.Context) (inventories []applied.Inventory, unreadable []string, err error) {
	kinds, _, err := s.Client.StoredKinds(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, kind := range kinds {
		if !applied.HasInventory(kind.GroupKind()) {
			continue
		}
		objects, err := s.Client.List(ctx, kind, kube.Query{})
		if kube.Fatal(err) {
			return nil, nil, err
		}
		if err != nil {
			unreadable = append(unreadable, Unlisted(kind, err))
		}
		for _, o := range objects {
			inventories = append(inventories, applied.InventoryOf(o))
		}
	}
	return inventories, unreadable, nil
}

// SortRest groups the objects of a namespace, or of the cluster for "", that are in no release. It makes no request.
func SortRest(seen []applied.Seen, inventories []applied.Inventory, namespace string, inRelease func(object.ID) bool, gone Gone) Rest {
	// An object that an installer has written is accounted for by its release, unless that is known to be gone.
	seen = slices.DeleteFunc(slices.Clone(seen), func(s applied.Seen) bool { return s.Installed && !gone.Releases.Has(s.Release) })
	groups, unmanaged := applied.Sort(seen, inventories, namespace, inRelease)
	rest := Rest{Groups: groups, Unreadable: slices.Clone(gone.Unknown)}
	for _, group := range groups {
		if group.Inventory.Broken {
			const what = "the deleted objects of %s, and its verdicts: Argo CD cannot compare it with git"
			rest.Unreadable = append(rest.Unreadable, fmt.Sprintf(what, drift.Applier(group.Owner)))
		}
	}
	for _, s := range unmanaged {
		u := drift.Unmanaged{Ref: s.Ref, CreatedBy: s.Maker, Created: s.Created}
		if gone.Releases.Has(s.Release) {
			u.Release, u.ReleaseNamespace = s.Release.Name, s.Release.Namespace
		}
		rest.Unmanaged = append(rest.Unmanaged, u)
	}
	return rest
}
