package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hullv1 "hull.dev/hull/api/v1"
)

// byRelease is the cache's index of HullReleases by the name of their release.
const byRelease = "release"

func releaseOf(o client.Object) []string { return []string{o.(*hullv1.HullRelease).ReleaseName()} }

// ownRelease makes the object the owner of its release, and fails if another HullRelease that names the same release comes first.
// The first decision is remembered, because the cache may not show the owner's finalizer yet.
func (p *pass) ownRelease(ctx context.Context) error {
	rivals, err := p.listByIndex(ctx, p.object.Namespace, byRelease, p.object.ReleaseName())
	if err != nil {
		return err
	}
	first := slices.MinFunc(append(rivals, *p.object), byPrecedence)

	p.mu.Lock()
	defer p.mu.Unlock()
	key := types.NamespacedName{Namespace: p.object.Namespace, Name: p.object.ReleaseName()}
	ownerExists := slices.ContainsFunc(rivals, func(rival hullv1.HullRelease) bool { return rival.Name == p.owners[key] })
	if !ownerExists {
		p.owners[key] = first.Name
	}
	if p.owners[key] != p.object.Name {
		return fmt.Errorf("release %s belongs to HullRelease %s/%s", key.Name, key.Namespace, p.owners[key])
	}
	return nil
}

// byPrecedence puts an object with the finalizer first, since it may have deployed already, and then the oldest.
func byPrecedence(a, b hullv1.HullRelease) int {
	aHasFinalizer := slices.Contains(a.Finalizers, finalizer)
	if aHasFinalizer != slices.Contains(b.Finalizers, finalizer) {
		if aHasFinalizer {
			return -1
		}
		return 1
	}
	return cmp.Or(
		a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
		// A timestamp has only seconds. Within one, the lower resourceVersion was written first, and a shorter number is lower.
		cmp.Compare(len(a.ResourceVersion), len(b.ResourceVersion)),
		cmp.Compare(a.ResourceVersion, b.ResourceVersion))
}
