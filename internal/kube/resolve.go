package kube

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Resolve finds the resource for a kind. The error is a *NotServedError only if
// the cluster is sure to lack it: an API that is down gives the server's error.
func (c *Client) Resolve(ctx context.Context, apiVersion, kind string) (Resource, error) {
	if crd, ok := c.catalog.expectedCRD(apiVersion, kind); ok {
		return Resource{apiVersion, kind, crd.GetText("spec", "names", "plural"), crd.GetText("spec", "scope") == "Namespaced"}, nil
	}
	isWanted := func(r Resource) bool { return r.Kind == kind && r.APIVersion == apiVersion }
	// A command that only reads a release's record then needs no discovery.
	for _, universal := range []Resource{Secrets, ConfigMaps, Events} {
		if isWanted(universal) {
			return universal, nil
		}
	}
	if err := c.Discover(ctx); err != nil {
		return Resource{}, err
	}
	c.catalog.mu.Lock()
	defer c.catalog.mu.Unlock()
	group, _ := object.SplitAPIVersion(apiVersion)

	if !slices.ContainsFunc(c.catalog.served[group], isWanted) {
		// Aggregated discovery lags behind new CRDs, and does not say why an API is missing. So ask the API itself.
		if err := c.listVersion(ctx, group, apiVersion); err != nil {
			return Resource{}, fmt.Errorf("the API %s is not available: %w", document.Printable(apiVersion), err)
		}
	}
	served := c.catalog.served[group]
	if i := slices.IndexFunc(served, isWanted); i >= 0 {
		return served[i], nil
	}
	missing := &NotServedError{APIVersion: apiVersion, Kind: kind}
	// The kind may have moved to another group, as Ingress did from extensions. Its ID knows where.
	served = c.catalog.served[object.Ref{APIVersion: apiVersion, Kind: kind}.ID().Group]
	if i := slices.IndexFunc(served, func(r Resource) bool { return r.Kind == kind }); i >= 0 {
		missing.Instead = &served[i]
	}
	return Resource{}, missing
}

// listVersion adds the resources of one API version to the catalog, once. The caller holds the catalog's lock.
func (c *Client) listVersion(ctx context.Context, group, apiVersion string) error {
	if err, asked := c.catalog.listed[apiVersion]; asked {
		return err
	}
	resources, err := c.resourcesOf(ctx, apiVersion)
	if apierrors.IsNotFound(err) {
		err = nil
		// The objects of an API that is down still exist, and must not pass for deleted.
		if slices.Contains(c.catalog.down, apiVersion) {
			err = apierrors.NewServiceUnavailable("its server does not answer")
		}
	}
	c.catalog.served[group] = append(c.catalog.served[group], resources...)
	if !Fatal(err) {
		c.catalog.listed[apiVersion] = err
	}
	return err
}

// resolveForReading is Resolve for finding what exists. An expected CRD may add a version
// to a kind that has objects, and until it is applied, only the old versions show them.
func (c *Client) resolveForReading(ctx context.Context, apiVersion, kind string) (Resource, error) {
	resource, err := c.Resolve(ctx, apiVersion, kind)
	if _, expected := c.catalog.expectedCRD(apiVersion, kind); !expected {
		return resource, err
	}
	if err := c.Discover(ctx); err != nil {
		return Resource{}, err
	}
	group, _ := object.SplitAPIVersion(apiVersion)
	c.catalog.mu.Lock()
	served := c.catalog.served[group]
	c.catalog.mu.Unlock()
	kindExists := slices.ContainsFunc(served, func(r Resource) bool { return r.Kind == kind })
	if kindExists && !slices.Contains(served, resource) {
		return c.WithEmptyDiscovery().Resolve(ctx, apiVersion, kind) // A fresh client expects no CRD.
	}
	return resource, nil
}

// Expect tells the client of the CRDs among objects that are about to be applied.
// From then on their kinds resolve, and have the schema that those CRDs give them.
func (c *Client) Expect(objects []object.Object) {
	c.catalog.schemasMu.Lock()
	defer c.catalog.schemasMu.Unlock()
	c.catalog.mu.Lock()
	defer c.catalog.mu.Unlock()
	for _, o := range objects {
		if !object.CRD.Is(o) {
			continue
		}
		if c.catalog.expectedCRDs == nil {
			c.catalog.expectedCRDs = map[object.GroupKind]object.Object{}
		}
		c.catalog.expectedCRDs[object.Defines(o)] = o
		clear(c.catalog.types)
	}
}

// expectedCRD returns the CRD that was passed to Expect, if it serves the kind in that version.
func (c *catalog) expectedCRD(apiVersion, kind string) (object.Object, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	group, version := object.SplitAPIVersion(apiVersion)
	crd := c.expectedCRDs[object.GroupKind{Group: group, Kind: kind}]
	return crd, slices.Contains(servedVersions(crd), version)
}

func servedVersions(crd object.Object) []string {
	var names []string
	for _, version := range crd.Get("spec", "versions").Elements() {
		if version.Get("served").IsTrue() {
			names = append(names, version.GetText("name"))
		}
	}
	return names
}
