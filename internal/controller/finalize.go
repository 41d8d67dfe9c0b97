package controller

import (
	"context"
	"errors"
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

const finalizer = "hull.dev/release"

// changeFinalizer takes controllerutil's AddFinalizer or RemoveFinalizer.
func (p *pass) changeFinalizer(ctx context.Context, change func(client.Object, string) bool) error {
	before := p.object.DeepCopy()
	if !change(p.object, finalizer) {
		return nil
	}
	err := p.cached.Patch(ctx, p.object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsConflict(err) {
		return errStale
	}
	return err
}

// finalize follows the deletion policy. It needs only the record, and not the package.
func (p *pass) finalize(ctx context.Context) (time.Duration, error) {
	if !controllerutil.ContainsFinalizer(p.object, finalizer) {
		return 0, nil
	}
	if p.object.Spec.DeletionPolicy == hullv1.Keep || p.claim(ctx) != nil {
		return 0, p.changeFinalizer(ctx, controllerutil.RemoveFinalizer)
	}
	attempt := fmt.Sprint("deletion ", p.object.Generation)
	if wait := p.memo.backOff.remaining(attempt); wait > 0 {
		return wait, nil
	}

	err := p.work(ctx, p.uninstall)
	switch {
	case interrupted(ctx, err):
		return 0, err
	case err != nil && !p.namespaceIsTerminating(ctx):
		return p.retryLater(ctx, attempt, fmt.Errorf("cannot uninstall: %w", err))
	case err != nil: // The namespace takes the release with it, and may have taken the account already.
		p.debug("%v", err)
	}
	return 0, p.changeFinalizer(ctx, controllerutil.RemoveFinalizer)
}

// uninstall spares a release that was there before, and that this object never got to deploy.
func (p *pass) uninstall(ctx context.Context) error {
	head, err := p.deployer.History(ctx, p.target())
	if err == nil && !deployedBy(p.object, p.deployer.Actor, head.Revisions) {
		return nil
	}
	if err == nil || isAbsent(err) { // A record that is half deleted has no history.
		options, _ := p.options()
		options.Adopt = false
		_, err = p.deployer.Uninstall(ctx, p.target(), options)
	}
	if isAbsent(err) {
		return nil
	}
	return err
}

// deployedBy reports whether an object has deployed one of the revisions, or has made them all.
func deployedBy(o *hullv1.HullRelease, actor string, revisions []release.Revision) bool {
	if o.Spec.Adopt && o.Status.Revision > 0 { // Helm may have made them all.
		return true
	}
	all := true
	for _, revision := range revisions {
		// An earlier object of the same name goes by the same actor.
		own := revision.By == actor && (o.Status.Revision > 0 || !revision.Time.Before(o.CreationTimestamp.Time))
		wasDeployed := revision.Status == release.Deployed || revision.Status == release.Superseded
		if own && wasDeployed {
			return true
		}
		all = all && revision.By == actor && !wasDeployed
	}
	return all
}

func isAbsent(err error) bool {
	_, absent := errors.AsType[*inspect.NotFoundError](err)
	return absent
}

// namespaceIsTerminating asks with a dry run of an Event, which takes no right to read namespaces.
func (p *pass) namespaceIsTerminating(ctx context.Context) bool {
	probe := object.Ref{APIVersion: kube.Events.APIVersion, Kind: kube.Events.Kind, Namespace: p.object.Namespace, Name: "hull-probe"}
	_, err := p.cluster.Create(ctx, probe.Object(), kube.WriteOptions{Manager: object.Hull, DryRun: true})
	return apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}
