package stack

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/release"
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

// checkObjectsStay refuses a kustomization whose objects hull has deployed outside the release's namespace, where they would now go.
func checkObjectsStay(record *release.Record, target offer.Target) error {
	head := record.Release
	outside := func(o object.Object) bool { return o.Namespace() != "" && o.Namespace() != head.Namespace }
	i := slices.IndexFunc(record.Content.Objects, outside)
	if i < 0 || !record.Revision.Package.Manifests || head.Deployed() == nil {
		return nil
	}
	o := record.Content.Objects[i]
	return fmt.Errorf("hull has deployed %s in namespace %s, and a kustomization's objects go to the release's namespace, %s.\n"+
		"To leave them where they are, give the release namespace: %[2]s and takeOwnership: true, apply, and then drop the old record: %[4]s\n"+
		"To move them, run that line first, which then deletes them, and apply",
		o.Ref(), o.Namespace(), head.Namespace, target.In(head.Namespace).Line("hull", "uninstall", head.Name, "--no-hooks"))
}
