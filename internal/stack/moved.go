package stack

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/release/store"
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
	return fmt.Errorf("hull has deployed it in namespace %s of %s, and this run is for namespace %s of %s.\n"+
		"If it is to move, first remove it there: %s\n"+
		"If both places are meant, name the new one once by flags, with -n and --kube-context",
		otherTarget.Namespace, contextName(other.Context), target.Namespace, contextName(step.Context()),
		cluster.Offer.In(otherTarget.Namespace).Line("hull", "uninstall", step.Name))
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

// checkObjectsStay refuses a plan that makes an object anew in the release's namespace, in place of one that runs in another.
func checkObjectsStay(p plan.Preview, target offer.Target) error {
	for _, old := range p.Resources {
		replaces := func(next plan.Resource) bool {
			return next.Action == plan.Create && next.Ref == object.Ref{APIVersion: old.APIVersion, Kind: old.Kind, Namespace: p.Namespace, Name: old.Name}
		}
		leaves := old.Action == plan.Delete || old.Action == plan.Keep
		if !leaves || !slices.ContainsFunc(p.Resources, replaces) {
			continue
		}
		return fmt.Errorf("%s runs in namespace %s, and a kustomization's objects go to the release's namespace, %s.\n"+
			"To leave them where they are, set the release's namespace to %[2]s and takeOwnership to true, apply, and then run the line below.\n"+
			"To move them, run it first, which then deletes them: %[4]s",
			old.Ref, old.Namespace, p.Namespace, target.In(p.Namespace).Line("hull", "uninstall", p.Name))
	}
	return nil
}
