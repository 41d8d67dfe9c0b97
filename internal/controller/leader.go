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

// leaderLease returns the Lease of the election. Controllers with different selectors run side by side, so each
// selector has its own. The package in deploy/ works out the same name for its Role.
func (o Options) leaderLease() object.Ref {
	name := "hull-controller"
	if o.Selector != "" {
		sum := sha256.Sum256([]byte(o.Selector))
		name += fmt.Sprintf("-%x", sum[:5])
	}
	return object.Ref{
		APIVersion: "coordination.k8s.io/v1", Kind: "Lease", Namespace: cmp.Or(o.WatchNamespace, o.LeaderNamespace),
		Name: name,
	}
}

// checkLease writes the Lease as a dry run, to find a missing right at the start. The election itself retries
// a refusal for ever, which looks like a healthy standby.
// See https://github.com/kubernetes/client-go/blob/v0.37.2/tools/leaderelection/leaderelection.go#L252.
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
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) { // The write is allowed, and another controller was faster.
		return nil
	}
	return err
}
