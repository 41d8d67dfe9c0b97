package kube

import (
	"context"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// GroupKind returns the resource's kind, whatever the version.
func (r Resource) GroupKind() object.GroupKind { return r.Ref("", "").ID().GroupKind }

func (c *catalog) noting(r Resource, verbs *document.Node) Resource {
	if !slices.ContainsFunc(verbs.Elements(), func(verb *document.Node) bool { return verb.Text == "watch" }) {
		c.fleeting.Store(r, true)
	}
	return r
}

// Stored returns each kind of which the cluster stores objects, in its preferred version, and the API versions that are down.
func (c *Client) Stored(ctx context.Context) (kinds map[object.GroupKind]Resource, down []string, err error) {
	if err := c.Discover(ctx); err != nil {
		return nil, nil, err
	}
	c.catalog.mu.Lock()
	defer c.catalog.mu.Unlock()
	kinds = map[object.GroupKind]Resource{}
	for resources := range maps.Values(c.catalog.served) {
		for _, r := range slices.Backward(resources) {
			if _, fleeting := c.catalog.fleeting.Load(r); !fleeting && r.Kind != "" {
				kinds[r.GroupKind()] = r
			}
		}
	}
	return kinds, slices.Clone(c.catalog.stale), nil
}
