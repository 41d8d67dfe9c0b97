package kube

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/sys/parallel"
)

// catalog is what a client has learnt of the cluster's APIs.
type catalog struct {
	mu         sync.Mutex
	discovered bool
	// version is the server's.
	version string
	// served lists each group's resources, in the preferred version first.
	served map[string][]Resource
	// listed has the API versions that were asked for directly, each with its error or nil.
	listed map[string]error
	// down are the API versions whose aggregated server does not answer.
	down []string
	// subresources has the API version and kind of each subresource, such as apps/v1/Scale.
	subresources []string
	// unwatchable has the resources that store nothing, such as reviews and metrics. It needs no lock.
	unwatchable sync.Map
	// expectedCRDs are the CRDs that the caller is about to apply.
	expectedCRDs map[object.GroupKind]object.Object

	// schemasMu guards the fields below. Whoever needs both locks takes this one first.
	schemasMu sync.Mutex
	documents map[string]*schema.Document
	types     map[versionKind]*schema.Type
}

type versionKind struct{ apiVersion, kind string }

// Discover learns the cluster's APIs, in two requests. The other methods do so
// when they need to; calling it early only saves time.
func (c *Client) Discover(ctx context.Context) error {
	c.catalog.mu.Lock()
	defer c.catalog.mu.Unlock()
	if c.catalog.discovered {
		return nil
	}
	// The aggregated form lists all resources at once. A server that lacks it answers with the older form.
	const aggregated = "application/json;g=apidiscovery.k8s.io;as=APIGroupDiscoveryList;v="
	const accept = aggregated + "v2," + aggregated + "v2beta1,application/json"
	roots := []string{"/api", "/apis"}
	answers := make([]*document.Node, len(roots))
	err := parallel.Each(roots, func(i int, root string) (err error) {
		answers[i], err = c.doJSON(ctx, request{method: http.MethodGet, path: root, accept: accept})
		return err
	})
	if err != nil {
		return err
	}
	core, groups := answers[0], answers[1]

	c.catalog.served = map[string][]Resource{}
	c.catalog.listed = map[string]error{}
	c.catalog.down = nil
	c.catalog.subresources = nil
	if err := c.discoverOneByOne(ctx, unaggregatedVersions(core, groups)); err != nil {
		return err
	}
	for _, group := range slices.Concat(core.Get("items").Elements(), groups.Get("items").Elements()) {
		c.catalog.addAggregated(group)
	}
	c.catalog.discovered = true
	return nil
}

// addAggregated adds one group of the aggregated form.
func (c *catalog) addAggregated(group *document.Node) {
	name := group.GetText("metadata", "name")
	for _, version := range group.Get("versions").Elements() {
		apiVersion := strings.TrimPrefix(name+"/"+version.GetText("version"), "/")
		if version.GetText("freshness") == "Stale" {
			c.down = append(c.down, apiVersion)
		}
		for _, r := range version.Get("resources").Elements() {
			resource := Resource{apiVersion, r.GetText("responseKind", "kind"), r.GetText("resource"), r.GetText("scope") == "Namespaced"}
			c.served[name] = append(c.served[name], resource)
			c.noteVerbs(resource, r.Get("verbs"))
			for _, sub := range r.Get("subresources").Elements() {
				c.subresources = append(c.subresources, apiVersion+"/"+sub.GetText("responseKind", "kind"))
			}
		}
	}
}

func (c *catalog) noteVerbs(r Resource, verbs *document.Node) {
	if !slices.ContainsFunc(verbs.Elements(), func(verb *document.Node) bool { return verb.Text == "watch" }) {
		c.unwatchable.Store(r, true)
	}
}

// unaggregatedVersions returns the API versions that the older form of /api and /apis
// names, each group's preferred one first. That form lists no resources.
func unaggregatedVersions(core, groups *document.Node) []string {
	var versions []string
	for _, version := range core.Get("versions").Elements() {
		versions = append(versions, version.Text)
	}
	for _, group := range groups.Get("groups").Elements() {
		for _, version := range slices.Concat([]*document.Node{group.Get("preferredVersion")}, group.Get("versions").Elements()) {
			if name := version.GetText("groupVersion"); name != "" && !slices.Contains(versions, name) {
				versions = append(versions, name)
			}
		}
	}
	return versions
}

// discoverOneByOne asks each API version for its resources. It is for Kubernetes before 1.27, and for gateways that drop the Accept header.
func (c *Client) discoverOneByOne(ctx context.Context, versions []string) error {
	found, failures := make([][]Resource, len(versions)), make([]error, len(versions))
	_ = parallel.Each(versions, func(i int, version string) error {
		found[i], failures[i] = c.resourcesOf(ctx, version)
		return nil
	})
	for i, version := range versions {
		if Fatal(failures[i]) {
			return failures[i]
		}
		if failures[i] != nil {
			c.catalog.down = append(c.catalog.down, version)
		}
		group, _ := object.SplitAPIVersion(version)
		c.catalog.served[group] = append(c.catalog.served[group], found[i]...)
	}
	return nil
}

// resourcesOf asks one API version for its resources, and leaves out the subresources.
func (c *Client) resourcesOf(ctx context.Context, apiVersion string) ([]Resource, error) {
	path, err := Resource{APIVersion: apiVersion}.path("", "")
	if err != nil {
		return nil, err
	}
	list, err := c.doJSON(ctx, request{method: http.MethodGet, path: path})
	var resources []Resource
	for _, r := range list.Get("resources").Elements() {
		if plural := r.GetText("name"); !strings.Contains(plural, "/") {
			resource := Resource{apiVersion, r.GetText("kind"), plural, r.Get("namespaced").IsTrue()}
			resources = append(resources, resource)
			c.catalog.noteVerbs(resource, r.Get("verbs"))
		}
	}
	return resources, err
}

// WithEmptyDiscovery returns a client on the same connection, with an empty discovery cache.
func (c *Client) WithEmptyDiscovery() *Client {
	fresh := *c
	fresh.catalog = &catalog{}
	return &fresh
}

// WithDiscoveryCopy returns a client on the same connection, with its own copy of this one's discovery cache.
func (c *Client) WithDiscoveryCopy() *Client {
	other := c.WithEmptyDiscovery()
	from, to := c.catalog, other.catalog
	from.mu.Lock()
	defer from.mu.Unlock()
	to.discovered = from.discovered
	to.version = from.version
	to.down = from.down
	to.subresources = from.subresources
	to.listed = map[string]error{}
	to.served = map[string][]Resource{}
	for group, resources := range from.served {
		to.served[group] = slices.Clip(resources) // An append by either client then leaves the other's alone.
	}
	for resource := range from.unwatchable.Range {
		to.unwatchable.Store(resource, true)
	}
	return other
}

// Forget empties the discovery cache. Call it when a hook or an operator may have added APIs.
func (c *Client) Forget() {
	c.catalog.schemasMu.Lock()
	defer c.catalog.schemasMu.Unlock()
	c.catalog.mu.Lock()
	defer c.catalog.mu.Unlock()
	c.catalog.discovered = false
	clear(c.catalog.types)
	clear(c.catalog.documents)
}
