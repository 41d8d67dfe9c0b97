package controller

import (
	"cmp"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/object"
)

func (o Options) leaderLease() object.Ref {
	return object.Ref{APIVersion: "coordination.k8s.io/v1", Kind: "Lease", Namespace: cmp.Or(o.WatchNamespace, o.LeaderNamespace), Name: "hull-controller"}
}

// checkLease rehearses taking the Lease. The election itself retries a refusal
// for ever and in silence, which looks like a healthy standby.
func checkLease(ctx context.Context, cluster *kube.Client, ref object.Ref) error {
	lease, err := cluster.Get(ctx, ref)
	if err != nil {
		return err
	}
	write := cluster.Update
	if !lease.Exists() {
		lease, write = ref.Object(), cluster.Create
	}
	_, err = write(ctx, lease, kube.WriteOptions{Manager: object.Hull, DryRun: true})
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) { // Another controller is at it.
		return nil
	}
	return err
}
