package controller

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	hullv1 "hull.dev/hull/api/v1"
)

// byDependency is the cache's index of HullReleases by the names in their dependsOn.
const byDependency = "dependency"

func dependenciesOf(o client.Object) []string {
	var names []string
	for _, dependency := range o.(*hullv1.HullRelease).Spec.DependsOn {
		names = append(names, dependency.Name)
	}
	return names
}

// dependents returns a request for each object that depends on one that has changed.
func (r *reconciler) dependents(ctx context.Context, o client.Object) []reconcile.Request {
	waiting, _ := r.listByIndex(ctx, o.GetNamespace(), byDependency, o.GetName()) // If that fails, the next sweep wakes them.
	requests := make([]reconcile.Request, len(waiting))
	for i := range waiting {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&waiting[i])
	}
	return requests
}

// pendingDependency returns the first name in dependsOn that still has to be waited for, or "".
func (p *pass) pendingDependency(ctx context.Context) (string, error) {
	dependsOn := func(name string) []string { return dependenciesOf(p.neighbour(ctx, name)) }
	if cycle := cycleThrough(p.object.Name, dependsOn); cycle != nil {
		return "", fmt.Errorf("dependsOn goes in a cycle: %s", strings.Join(cycle, " → "))
	}
	for _, name := range dependenciesOf(p.object) {
		dependency := p.neighbour(ctx, name)
		if !hasDeployedItsSpec(dependency) {
			return name, nil
		}
	}
	return "", nil
}

// hasDeployedItsSpec reports whether an object's newest spec is deployed. The phase alone may be about an older one.
func hasDeployedItsSpec(o *hullv1.HullRelease) bool {
	ready := meta.FindStatusCondition(o.Status.Conditions, hullv1.Ready)
	if o.Status.Phase != hullv1.Deployed || ready == nil {
		return false
	}
	return ready.Status != metav1.ConditionUnknown && ready.ObservedGeneration == o.Generation
}

// neighbour returns another HullRelease of the same namespace, or an empty one if there is none of that name.
func (p *pass) neighbour(ctx context.Context, name string) *hullv1.HullRelease {
	other := &hullv1.HullRelease{}
	_ = p.cached.Get(ctx, types.NamespacedName{Namespace: p.object.Namespace, Name: name}, other)
	return other
}

// cycleThrough returns a path of dependencies that leads from start back to start, or nil.
func cycleThrough(start string, dependsOn func(name string) []string) []string {
	seen := map[string]bool{}
	var search func(path []string) []string
	search = func(path []string) []string {
		for _, name := range dependsOn(path[len(path)-1]) {
			if name == start {
				return append(path, name)
			}
			if seen[name] {
				continue
			}
			seen[name] = true
			if cycle := search(append(path, name)); cycle != nil {
				return cycle
			}
		}
		return nil
	}
	return search([]string{start})
}
