package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/release"
)

const finalizer = "hull.dev/release"

func (p *pass) setFinalizer(ctx context.Context, present bool) error {
	change := controllerutil.RemoveFinalizer
	if present {
		change = controllerutil.AddFinalizer
	}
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
		return 0, p.setFinalizer(ctx, false)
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
	return 0, p.setFinalizer(ctx, false)
}

// uninstall spares a release that was there before, and that this object never got to deploy.
func (p *pass) uninstall(ctx context.Context) error {
	head, err := p.deployer.History(ctx, p.target())
	ours := func(revision release.Revision) bool { return revision.By == p.deployer.Actor }
	if err == nil && p.object.Status.Revision == 0 && !slices.ContainsFunc(head.Revisions, ours) {
		return nil
	}
	if err == nil || isAbsent(err) { // A record that is half deleted has no history.
		options, _ := p.options()
		_, err = p.deployer.Uninstall(ctx, p.target(), false, options)
	}
	if isAbsent(err) {
		return nil
	}
	return err
}

func isAbsent(err error) bool {
	_, absent := errors.AsType[*deploy.NotFoundError](err)
	return absent
}

// namespaceIsTerminating asks with a dry run of an Event, which takes no right to read namespaces.
func (p *pass) namespaceIsTerminating(ctx context.Context) bool {
	probe := object.Ref{APIVersion: kube.Events.APIVersion, Kind: kube.Events.Kind, Namespace: p.object.Namespace, Name: "hull-probe"}
	_, err := p.cluster.Create(ctx, probe.Object(), kube.WriteOptions{Manager: object.Hull, DryRun: true})
	return apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}
