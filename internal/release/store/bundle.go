package store

import (
	"context"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

// Bundle reads the chart or package that a revision has stored. Nothing else downloads that blob.
func (s Store) Bundle(ctx context.Context, owner object.Owner, blob release.Blob) (bundle release.Bundle, err error) {
	fetched, err := s.fetchBlobs(ctx, owner.Namespace, []string{blob.ID})
	if err != nil {
		return bundle, err
	}
	_, err = fetched.decodeBlob(owner, blob, &bundle)
	return bundle, err
}

// Has reports whether every part of a blob is there. It downloads none.
func (s Store) Has(ctx context.Context, namespace string, blob release.Blob) bool {
	if blob.ID == "" {
		return false
	}
	parts, err := s.Client.Names(ctx, kube.Secrets, kube.Query{Namespace: namespace, Labels: blobLabel + "=" + blob.ID})
	return err == nil && len(parts) == blob.Chunks
}

var resourceQuotas = kube.Resource{APIVersion: "v1", Kind: "ResourceQuota", Plural: "resourcequotas", Namespaced: true}

// CountsSecrets reports whether a ResourceQuota limits the Secrets of a namespace. It is false for a user who may not list quotas.
func (s Store) CountsSecrets(ctx context.Context, namespace string) bool {
	quotas, _ := s.Client.List(ctx, resourceQuotas, kube.Query{Namespace: namespace})
	return slices.ContainsFunc(quotas, func(quota object.Object) bool {
		hard := quota.Get("spec", "hard")
		return hard.Get("secrets") != nil || hard.Get("count/secrets") != nil
	})
}
