package controller

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

// finalizer keeps a deleted HullRelease until its release is uninstalled.
const finalizer = "hull.dev/release"

// changeFinalizer takes controllerutil's AddFinalizer or RemoveFinalizer, and writes the object if that changes it.
func (p *pass) changeFinalizer(ctx context.Context, change func(client.Object, string) bool) error {
	before := p.object.DeepCopy()
	changed := change(p.object, finalizer)
	if !changed {
		return nil
	}
	// A merge patch replaces the whole list, so without the lock it could drop a finalizer that was added meanwhile.
	err := p.cached.Patch(ctx, p.object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsConflict(err) {
		return errStale
	}
	return err
}

// finalize follows the deletion policy, and then lets the object go. It needs only the record, and not the package.
func (p *pass) finalize(ctx context.Context) (time.Duration, error) {
	if !controllerutil.ContainsFinalizer(p.object, finalizer) {
		return 0, nil
	}
	if p.object.Spec.DeletionPolicy == hullv1.Keep {
		return 0, p.changeFinalizer(ctx, controllerutil.RemoveFinalizer)
	}
	if err := p.ownRelease(ctx); err != nil { // The release is another object's.
		return 0, p.changeFinalizer(ctx, controllerutil.RemoveFinalizer)
	}
	attempt := fmt.Sprint("deletion ", p.object.Generation)
	if wait := p.memo.backOff.remaining(attempt); wait > 0 {
		return wait, nil
	}

	err := p.work(ctx, p.uninstall)
	if interrupted(ctx, err) {
		return 0, err
	}
	if err != nil {
		terminating := p.namespaceIsTerminating(ctx)
		if !terminating {
			err = fmt.Errorf("cannot uninstall: %w", err)
			delay := p.backOff(attempt, err)
			return delay, p.reportFailed(ctx, err)
		}
		// The namespace takes the release with it, and may have taken the service account already. To retry would block it for ever.
		p.debug("%v", err)
	}
	return 0, p.changeFinalizer(ctx, controllerutil.RemoveFinalizer)
}

// uninstall removes the release, unless that was there before and this object never got to deploy it.
func (p *pass) uninstall(ctx context.Context) error {
	head, err := p.deployer.History(ctx, p.target())
	switch {
	case inspect.IsNotFound(err): // A record that is half deleted has no history, and the uninstall removes its rest.
	case err != nil:
		return err
	case !deployedBy(p.object, p.deployer.Actor, head.Revisions):
		return nil
	}
	options, _ := p.options()
	options.Adopt = false
	p.deployer.Health, _ = healthRulesOf(p.object.Spec) // A bad spec can still be deleted.
	_, err = p.deployer.Uninstall(ctx, p.target(), options)
	if inspect.IsNotFound(err) {
		return nil
	}
	return err
}

// deployedBy reports whether a release is an object's to uninstall. It is if the object has
// deployed one of its revisions, or if the release consists only of the object's failed attempts.
func deployedBy(o *hullv1.HullRelease, actor string, revisions []release.Revision) bool {
	hasDeployed := o.Status.Revision > 0
	if o.Spec.Adopt && hasDeployed { // Helm may have made all the revisions.
		return true
	}
	onlyOwnFailures := true
	for _, revision := range revisions {
		if revision.By != actor {
			onlyOwnFailures = false
			continue
		}
		if revision.Status != release.Deployed && revision.Status != release.Superseded {
			continue
		}
		// An earlier object of the same name was the same actor, so only the time tells its revisions apart.
		if hasDeployed || !revision.Time.Before(o.CreationTimestamp.Time) {
			return true
		}
		onlyOwnFailures = false
	}
	return onlyOwnFailures
}

// namespaceIsTerminating asks by a dry run that creates an Event, since the controller may have no right to read namespaces.
// The server refuses new objects in such a namespace with a cause of its own.
// See https://github.com/kubernetes/apiserver/blob/v0.37.2/pkg/admission/plugin/namespace/lifecycle/admission.go#L174-L188.
func (p *pass) namespaceIsTerminating(ctx context.Context) bool {
	probe := object.Ref{APIVersion: kube.Events.APIVersion, Kind: kube.Events.Kind, Namespace: p.object.Namespace, Name: "hull-probe"}
	_, err := p.cluster.Create(ctx, probe.Object(), kube.WriteOptions{Manager: object.Hull, DryRun: true})
	return apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}
