package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	hullv1 "hull.dev/hull/api/v1"
)

// The cache's indexes.
const (
	byRelease    = "release"
	byDependency = "dependency"
)

func releaseOf(o client.Object) []string { return []string{o.(*hullv1.HullRelease).ReleaseName()} }

func dependenciesOf(o client.Object) []string {
	var names []string
	for _, dependency := range o.(*hullv1.HullRelease).Spec.DependsOn {
		names = append(names, dependency.Name)
	}
	return names
}

func (r *reconciler) indexed(ctx context.Context, namespace, index, value string) ([]hullv1.HullRelease, error) {
	var list hullv1.HullReleaseList
	err := r.cached.List(ctx, &list, client.InNamespace(namespace), client.MatchingFields{index: value})
	return list.Items, err
}

func (r *reconciler) dependents(ctx context.Context, o client.Object) []reconcile.Request {
	waiting, _ := r.indexed(ctx, o.GetNamespace(), byDependency, o.GetName()) // The sweep wakes them too.
	requests := make([]reconcile.Request, len(waiting))
	for i := range waiting {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&waiting[i])
	}
	return requests
}

// pendingDependency returns the first of dependsOn whose present spec is not deployed.
func (p *pass) pendingDependency(ctx context.Context) (string, error) {
	if cycle := p.cycle(ctx, []string{p.object.Name}, map[string]bool{}); cycle != nil {
		return "", fmt.Errorf("dependsOn goes in a cycle: %s", strings.Join(cycle, " → "))
	}
	for _, name := range dependenciesOf(p.object) {
		other := p.neighbour(ctx, name)
		ready := meta.FindStatusCondition(other.Status.Conditions, hullv1.Ready)
		judged := ready != nil && ready.Status != metav1.ConditionUnknown && ready.ObservedGeneration == other.Generation
		if other.Status.Phase != hullv1.Deployed || !judged {
			return name, nil
		}
	}
	return "", nil
}

// neighbour is empty if there is none of that name.
func (p *pass) neighbour(ctx context.Context, name string) *hullv1.HullRelease {
	other := &hullv1.HullRelease{}
	_ = p.cached.Get(ctx, types.NamespacedName{Namespace: p.object.Namespace, Name: name}, other)
	return other
}

// cycle returns a way from the end of path back to its start.
func (p *pass) cycle(ctx context.Context, path []string, seen map[string]bool) []string {
	for _, name := range dependenciesOf(p.neighbour(ctx, path[len(path)-1])) {
		if name == path[0] {
			return append(path, name)
		}
		if !seen[name] {
			seen[name] = true
			if cycle := p.cycle(ctx, append(path, name), seen); cycle != nil {
				return cycle
			}
		}
	}
	return nil
}

// claim fails if the release is another HullRelease's: one that has the
// finalizer, or else the eldest. The first verdict is remembered, because the
// cache lags behind the finalizer, and ages are known only to the second.
func (p *pass) claim(ctx context.Context) error {
	rivals, err := p.indexed(ctx, p.object.Namespace, byRelease, p.object.ReleaseName())
	if err != nil {
		return err
	}
	owner := slices.MinFunc(append(rivals, *p.object), byPrecedence)

	p.mu.Lock()
	defer p.mu.Unlock()
	key := types.NamespacedName{Namespace: p.object.Namespace, Name: p.object.ReleaseName()}
	if !slices.ContainsFunc(rivals, func(rival hullv1.HullRelease) bool { return rival.Name == p.claims[key] }) {
		p.claims[key] = owner.Name
	}
	if p.claims[key] != p.object.Name {
		return fmt.Errorf("release %s belongs to HullRelease %s/%s", key.Name, key.Namespace, p.claims[key])
	}
	return nil
}

// byPrecedence puts an object with the finalizer first, and then the eldest.
func byPrecedence(a, b hullv1.HullRelease) int {
	if claimed := slices.Contains(a.Finalizers, finalizer); claimed != slices.Contains(b.Finalizers, finalizer) {
		if claimed {
			return -1
		}
		return 1
	}
	// Within one second, the lower resourceVersion was written first.
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
		cmp.Compare(len(a.ResourceVersion), len(b.ResourceVersion)), cmp.Compare(a.ResourceVersion, b.ResourceVersion))
}
