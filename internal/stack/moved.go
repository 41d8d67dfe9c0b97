package stack

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/stack/helmfile"
	"hull.dev/hull/internal/sys/markup"
)

// The checks in this file stop a run that would deploy a second copy of a release, or move its objects to
// another namespace, though the helmfile has not changed. A HELMFILE_ variable is enough to cause the first.

const releaseMoves = `hull has deployed it in namespace %s of %s, and this run is for namespace %s of %s.
If it is to move, first remove it there: %s
If both places are meant, run this once with %s`

const objectsMove = `%s runs in namespace %s, and a kustomization's objects go to the release's namespace, %s.
To leave them where they are, set the release's namespace to %[2]s and takeOwnership to true, apply, and then run the line below.
To move them, run it first, which then deletes them: %[4]s`

// checkNotDeployedElsewhere refuses a release that hull has not deployed at its target, but at its [helmfile.Release.Alternative].
func (s *Runner) checkNotDeployedElsewhere(ctx context.Context, d *deploy.Deployer, step *step) error {
	target, other := step.request.Target, step.Alternative
	if other == (helmfile.Place{Context: step.Context(), Namespace: step.Namespace}) {
		return nil
	}
	atTarget, err := isDeployed(ctx, d, target)
	if err != nil || atTarget {
		return err
	}

	atOther := false
	cluster, err := s.cluster(ctx, other.Context)
	otherNamespace := cmp.Or(other.Namespace, cluster.Namespace)
	if err == nil {
		atOther, err = isDeployed(ctx, cluster.Deployer, inspect.Target{Namespace: otherNamespace, Name: step.Name})
	}
	if err != nil { // That is no reason to fail: a pipeline need not reach any cluster but its own.
		s.Machine.Warn(fmt.Sprintf("cannot tell whether %s is also deployed in %s: %v", step.Name, contextName(other.Context), err))
	}
	if !atOther {
		return nil
	}
	return fmt.Errorf(releaseMoves, otherNamespace, contextName(other.Context), target.Namespace, contextName(step.Context()),
		cluster.Offer.In(otherNamespace).Line("hull", "uninstall", step.Name), flagsForBoth(step.Release, target.Namespace))
}

// flagsForBoth returns the flags that deploy only this release, and name its place outright. Flags leave no alternative to check.
func flagsForBoth(r *helmfile.Release, namespace string) string {
	flags := "-l name=" + r.Name
	if r.Alternative.Context != r.Context() {
		flags += " --kube-context " + markup.ShellWord(r.Context())
	}
	if r.Alternative.Namespace != r.Namespace {
		flags += " -n " + namespace
	}
	return flags
}

func isDeployed(ctx context.Context, d *deploy.Deployer, target inspect.Target) (bool, error) {
	head, err := store.Store{Client: d.Client}.Get(ctx, target.Namespace, target.Name)
	return err == nil && head.Deployed() != nil, err
}

func contextName(context string) string {
	if context == "" {
		return "the current context"
	}
	return "the context " + context
}

// checkObjectsStay refuses a plan that would create a kustomization's objects in the release's namespace, in place
// of those that run in another. Planned is nil if the plan was refused for leaving none of the release's objects.
func checkObjectsStay(ctx context.Context, d *deploy.Deployer, request deploy.PlanRequest, planned *deploy.Planned) error {
	if planned == nil {
		request.ToManifests = true
		planned, _ = d.Plan(ctx, request)
	}
	if planned == nil { // The caller reports why the first plan was refused.
		return nil
	}
	old := firstMoved(planned.Resources, planned.Namespace)
	if old == nil {
		return nil
	}
	uninstall := d.Offer.In(planned.Namespace).Line("hull", "uninstall", planned.Name)
	return fmt.Errorf(objectsMove, old.Ref, old.Namespace, planned.Namespace, uninstall)
}

// firstMoved returns an object outside the release's namespace that a plan replaces with a new one, or nil.
func firstMoved(resources []plan.Resource, namespace string) *plan.Resource {
	for i, old := range resources {
		if old.Namespace == "" || old.Namespace == namespace {
			continue
		}
		if slices.ContainsFunc(resources, func(next plan.Resource) bool { return replaces(next, old) }) {
			return &resources[i]
		}
	}
	return nil
}

// replaces reports whether a plan creates next in place of old.
func replaces(next, old plan.Resource) bool {
	if next.Action != plan.Create || next.Kind != old.Kind {
		return false
	}
	switch old.Action {
	case plan.Delete: // Any name counts, because kustomize names what it generates after its content.
		return true
	case plan.Keep: // A kept object is in every later plan too, and must not block each new object of its kind.
		return next.Name == old.Name
	}
	return false
}
