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
	"hull.dev/hull/internal/sys/markup"
)

// This file stops a run that would deploy a second copy of a release, or move its objects, though the file has not changed.

// checkPlace refuses a release that hull has not deployed at its target, but at its [helmfile.Release.Alternative].
func (s *Runner) checkPlace(ctx context.Context, d *deploy.Deployer, step *step) error {
	target, other := step.request.Target, step.Alternative
	if other.Context == step.Context() && other.Namespace == step.Namespace {
		return nil
	}
	if here, err := isDeployed(ctx, d, target); here || err != nil {
		return err
	}
	there := false
	cluster, err := s.cluster(ctx, other.Context)
	otherTarget := inspect.Target{Namespace: cmp.Or(other.Namespace, cluster.Namespace), Name: step.Name}
	if err == nil {
		there, err = isDeployed(ctx, cluster.Deployer, otherTarget)
	}
	if err != nil { // A pipeline need not reach any cluster but its own.
		s.Machine.Warn(fmt.Sprintf("cannot tell whether %s is also deployed in %s: %v", step.Name, contextName(other.Context), err))
	}
	if !there {
		return nil
	}
	flags := "-l name=" + step.Name
	if other.Context != step.Context() {
		flags += " --kube-context " + markup.ShellWord(step.Context())
	}
	if other.Namespace != step.Namespace {
		flags += " -n " + target.Namespace
	}
	return fmt.Errorf("hull has deployed it in namespace %s of %s, and this run is for namespace %s of %s.\n"+
		"If it is to move, first remove it there: %s\n"+
		"If both places are meant, run this once with %s",
		otherTarget.Namespace, contextName(other.Context), target.Namespace, contextName(step.Context()),
		cluster.Offer.In(otherTarget.Namespace).Line("hull", "uninstall", step.Name), flags)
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

// checkObjectsStay refuses to make objects in the release's namespace, in place of those of their kind that run in another.
// Planned is nil if the plan was refused for leaving none of the release's objects.
func checkObjectsStay(ctx context.Context, d *deploy.Deployer, request deploy.PlanRequest, planned *deploy.Planned) error {
	if planned == nil {
		request.ToManifests = true
		if planned, _ = d.Plan(ctx, request); planned == nil {
			return nil // The first refusal stands.
		}
	}
	for _, old := range planned.Resources {
		elsewhere := old.Namespace != "" && old.Namespace != planned.Namespace
		leaves := old.Action == plan.Delete || old.Action == plan.Keep
		replaces := func(next plan.Resource) bool {
			// A generator's names change with its content. What is kept stays on record, so only its own name counts.
			return next.Action == plan.Create && next.Kind == old.Kind && (next.Name == old.Name || old.Action == plan.Delete)
		}
		if elsewhere && leaves && slices.ContainsFunc(planned.Resources, replaces) {
			return fmt.Errorf(objectsMove, old.Ref, old.Namespace, planned.Namespace,
				d.Offer.In(planned.Namespace).Line("hull", "uninstall", planned.Name))
		}
	}
	return nil
}

const objectsMove = `%s runs in namespace %s, and a kustomization's objects go to the release's namespace, %s.
To leave them where they are, set the release's namespace to %[2]s and takeOwnership to true, apply, and then run the line below.
To move them, run it first, which then deletes them: %[4]s`
