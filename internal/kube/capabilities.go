package kube

import (
	"context"
	"net/http"
	"slices"

	"hull.dev/hull/internal/data/object"
)

// Version returns the server's version, such as "v1.34.3".
func (c *Client) Version(ctx context.Context) (string, error) {
	c.catalog.mu.Lock()
	known := c.catalog.version
	c.catalog.mu.Unlock()
	if known != "" {
		return known, nil
	}
	info, err := c.doJSON(ctx, request{method: http.MethodGet, path: "/version"})
	c.catalog.mu.Lock()
	defer c.catalog.mu.Unlock()
	c.catalog.version = info.GetText("gitVersion")
	return c.catalog.version, err
}

// APIs returns each "group/version" and "group/version/Kind" that the cluster serves or is expected to, sorted.
func (c *Client) APIs(ctx context.Context) ([]string, error) {
	if err := c.Discover(ctx); err != nil {
		return nil, err
	}
	c.catalog.mu.Lock()
	defer c.catalog.mu.Unlock()
	// An API that is down is still installed, and a render must not change with its outages.
	apis := slices.Concat(c.catalog.down, c.catalog.subresources)
	for _, resources := range c.catalog.served {
		for _, r := range resources {
			apis = append(apis, r.APIVersion, r.APIVersion+"/"+r.Kind)
		}
	}
	for kind, crd := range c.catalog.expectedCRDs {
		for _, version := range servedVersions(crd) {
			apiVersion := kind.Group + "/" + version
			apis = append(apis, apiVersion, apiVersion+"/"+kind.Kind)
		}
	}
	slices.Sort(apis)
	return slices.Compact(apis), nil
}

// StoredKinds returns each kind of which the cluster stores objects, in its preferred version, and the API versions that are down.
func (c *Client) StoredKinds(ctx context.Context) (kinds map[object.GroupKind]Resource, down []string, err error) {
	if err := c.Discover(ctx); err != nil {
		return nil, nil, err
	}
	c.catalog.mu.Lock()
	defer c.catalog.mu.Unlock()
	kinds = map[object.GroupKind]Resource{}
	for _, resources := range c.catalog.served {
		for _, r := range slices.Backward(resources) { // The preferred version is first, so it is written last.
			if _, unwatchable := c.catalog.unwatchable.Load(r); !unwatchable && r.Kind != "" {
				kinds[r.GroupKind()] = r
			}
		}
	}
	return kinds, slices.Clone(c.catalog.down), nil
}
