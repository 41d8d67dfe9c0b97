package controller

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
)

// leaderLease gives each share a Lease of its own. deploy/ works the same name out for its Role.
func (o Options) leaderLease() object.Ref {
	name := "hull-controller"
	if sum := sha256.Sum256([]byte(o.Selector)); o.Selector != "" {
		name += fmt.Sprintf("-%x", sum[:5])
	}
	return object.Ref{
		APIVersion: "coordination.k8s.io/v1", Kind: "Lease", Namespace: cmp.Or(o.WatchNamespace, o.LeaderNamespace),
		Name: name,
	}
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
		lease = ref.Object()
		write = cluster.Create
	}
	_, err = write(ctx, lease, kube.WriteOptions{Manager: object.Hull, DryRun: true})
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) { // Another controller is at it.
		return nil
	}
	return err
}
