package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/kube"
)

// ErrNoCRD means that the cluster does not know HullReleases.
var ErrNoCRD = errors.New("the cluster does not serve HullRelease objects")

// InstallCRD applies the CRD, and returns once the cluster serves it.
func InstallCRD(ctx context.Context, cluster *kube.Client) error {
	documents, err := document.ParseYAML("the HullRelease CRD", []byte(hullv1.CRD()), document.Options{})
	if err != nil {
		return err
	}
	applied, err := cluster.Apply(ctx, object.Object{Node: documents[0]}, kube.WriteOptions{Manager: object.Hull})
	if err != nil {
		return fmt.Errorf("apply the HullRelease CRD: %w", err)
	}
	return ready.Wait(ctx, cluster, []object.Object{applied}, ready.Options{Timeout: time.Minute})
}
