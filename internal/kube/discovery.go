package kube

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/sys/parallel"
)

// Resource is where the cluster serves a kind.
type Resource struct {
	APIVersion, Kind, Plural string
	Namespaced               bool
}

// NotServedError means that the cluster has no such kind in that version.
type NotServedError struct {
	APIVersion, Kind string
	// Instead is a version in which the kind is served, if there is one.
	Instead *Resource
}

func (e *NotServedError) Error() string {
	text := fmt.Sprintf("the cluster does not serve %s in %s", e.Kind, e.APIVersion)
	if e.Instead != nil {
		text += ", but in " + e.Instead.APIVersion
	}
	return document.Printable(text)
}

func groupPath(apiVersion string) string {
	if group, _ := object.SplitAPIVersion(apiVersion); group == "" {
		return "/api/" + apiVersion
	}
	return "/apis/" + apiVersion
}

// path returns the URL of an object or, without a name, of its collection.
func (r Resource) path(namespace, name string) (string, error) {
	// Names come from templates and records. None may lead to another URL.
	for _, segment := range append(strings.SplitN(r.APIVersion, "/", 2), r.Plural, namespace, name) {
		if segment == "." || segment == ".." || strings.ContainsAny(segment, "/%") {
			return "", apierrors.NewBadRequest(fmt.Sprintf("%q cannot be a name: it is . or .., or holds / or %%", segment))
		}
	}
	path := groupPath(r.APIVersion)
	if r.Namespaced && namespace != "" {
		path += "/namespaces/" + namespace
	}
	return strings.TrimRight(path+"/"+r.Plural+"/"+name, "/"), nil
}

// The kinds that every cluster serves need no discovery.
var (
	Secrets    = Resource{"v1", "Secret", "secrets", true}
	ConfigMaps = Resource{"v1", "ConfigMap", "configmaps", true}
	Pods       = Resource{"v1", "Pod", "pods", true}
	Events     = Resource{"v1", "Event", "events", true}
	Namespaces = Resource{"v1", "Namespace", "namespaces", false}
	Claims     = Resource{"v1", "PersistentVolumeClaim", "persistentvolumeclaims", true}

	Autoscalers = Resource{"autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers", true}
)

// catalog is what a client has learnt of the cluster's APIs.
type catalog struct {
	mu         sync.Mutex
	discovered bool
	version    string
	// served lists each group's resources, in the preferred version first.
	served map[string][]Resource
	// listed holds the API versions that were asked for directly, with the failure if any.
	listed map[string]error
	// stale are the API versions whose server is down.
	stale []string
	// subresources are the API versions and kinds of those, such as apps/v1/Scale.
	subresources []string
	// fleeting are the resources that cannot be watched, such as reviews and metrics. They store nothing.
	fleeting sync.Map
	// defined holds the CRDs that the caller is about to apply.
	defined map[object.GroupKind]object.Object

	schemasMu sync.Mutex
	documents map[string]*schema.Document
	types     map[[2]string]*schema.Type
}

// Discover learns the cluster's APIs, in two requests. The other methods do so
// when they need to; calling it early only saves time.
func (c *Client) Discover(ctx context.Context) error {
	c.catalog.mu.Lock()
	defer c.catalog.mu.Unlock()
	if c.catalog.discovered {
		return nil
	}
	const aggregated = "application/json;g=apidiscovery.k8s.io;as=APIGroupDiscoveryList;v="
	roots := []string{"/api", "/apis"}
	answers := make([]*document.Node, len(roots))
	err := parallel.Each(roots, func(i int, root string) (err error) {
		answers[i], err = c.doJSON(ctx, request{
			method: http.MethodGet, path: root, accept: aggregated + "v2," + aggregated + "v2beta1,application/json",
		})
		return err
	})
	if err != nil {
		return err
	}

	c.catalog.served = map[string][]Resource{}
	c.catalog.listed = map[string]error{}
	c.catalog.stale, c.catalog.subresources = nil, nil
	if err := c.discoverOneByOne(ctx, unaggregated(answers[0], answers[1])); err != nil {
		return err
	}
	c.catalog.discovered = true
	for _, group := range slices.Concat(answers[0].Get("items").Elements(), answers[1].Get("items").Elements()) {
		name := group.GetText("metadata", "name")
		for _, version := range group.Get("versions").Elements() {
			apiVersion := strings.TrimPrefix(name+"/"+version.GetText("version"), "/")
			if version.GetText("freshness") == "Stale" {
				c.catalog.stale = append(c.catalog.stale, apiVersion)
			}
			for _, r := range version.Get("resources").Elements() {
				resource := Resource{apiVersion, r.GetText("responseKind", "kind"), r.GetText("resource"), r.GetText("scope") == "Namespaced"}
				c.catalog.served[name] = append(c.catalog.served[name], c.catalog.noting(resource, r.Get("verbs")))
				for _, sub := range r.Get("subresources").Elements() {
					c.catalog.subresources = append(c.catalog.subresources, apiVersion+"/"+sub.GetText("responseKind", "kind"))
				}
			}
		}
	}
	return nil
}

// unaggregated returns the API versions that the older form of /api and /apis
// names, each group's preferred one first. That form lists no resources.
func unaggregated(core, groups *document.Node) []string {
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

// discoverOneByOne serves Kubernetes before 1.27, and gateways that drop the Accept header.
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
			c.catalog.stale = append(c.catalog.stale, version)
		}
		group, _ := object.SplitAPIVersion(version)
		c.catalog.served[group] = append(c.catalog.served[group], found[i]...)
	}
	return nil
}

// Forget drops what the client has learnt of the cluster's APIs, since a hook or an operator may have added some.
func (c *Client) Forget() {
	c.catalog.schemasMu.Lock()
	defer c.catalog.schemasMu.Unlock()
	c.catalog.mu.Lock()
	defer c.catalog.mu.Unlock()
	c.catalog.discovered = false
	clear(c.catalog.types)
	clear(c.catalog.documents)
}

// Expect tells the client of CRDs that are about to be applied. From then on
// their kinds resolve, and have the schema that the CRDs give them.
func (c *Client) Expect(objects []object.Object) {
	c.catalog.schemasMu.Lock()
	defer c.catalog.schemasMu.Unlock()
	c.catalog.mu.Lock()
	defer c.catalog.mu.Unlock()
	for _, o := range objects {
		if object.CRD.Is(o) {
			if c.catalog.defined == nil {
				c.catalog.defined = map[object.GroupKind]object.Object{}
			}
			c.catalog.defined[object.Defines(o)] = o
			clear(c.catalog.types)
		}
	}
}

// expected returns the CRD, if one was announced that serves the kind in that version.
func (c *catalog) expected(apiVersion, kind string) (object.Object, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	group, version := object.SplitAPIVersion(apiVersion)
	crd := c.defined[object.GroupKind{Group: group, Kind: kind}]
	return crd, slices.ContainsFunc(crd.Get("spec", "versions").Elements(), func(v *document.Node) bool {
		return v.GetText("name") == version && v.Get("served").IsTrue()
	})
}

// Resolve finds the resource for a kind. The error is a *NotServedError only if
// the cluster is sure to lack it: an API that is down gives the server's error.
func (c *Client) Resolve(ctx context.Context, apiVersion, kind string) (Resource, error) {
	if crd, ok := c.catalog.expected(apiVersion, kind); ok {
		return Resource{apiVersion, kind, crd.GetText("spec", "names", "plural"), crd.GetText("spec", "scope") == "Namespaced"}, nil
	}
	for _, universal := range []Resource{Secrets, ConfigMaps, Events} {
		if apiVersion == universal.APIVersion && kind == universal.Kind {
			return universal, nil
		}
	}
	if err := c.Discover(ctx); err != nil {
		return Resource{}, err
	}
	c.catalog.mu.Lock()
	defer c.catalog.mu.Unlock()
	group, _ := object.SplitAPIVersion(apiVersion)
	exact := func(r Resource) bool { return r.Kind == kind && r.APIVersion == apiVersion }

	if !slices.ContainsFunc(c.catalog.served[group], exact) {
		// The summary lags behind new CRDs, and does not say why an API is missing.
		if err := c.listVersion(ctx, group, apiVersion); err != nil {
			return Resource{}, fmt.Errorf("the API %s is not available: %w", document.Printable(apiVersion), err)
		}
	}
	served := c.catalog.served[group]
	if i := slices.IndexFunc(served, exact); i >= 0 {
		return served[i], nil
	}
	missing := &NotServedError{APIVersion: apiVersion, Kind: kind}
	served = c.catalog.served[object.Ref{APIVersion: apiVersion, Kind: kind}.ID().Group] // It may have moved.
	if i := slices.IndexFunc(served, func(r Resource) bool { return r.Kind == kind }); i >= 0 {
		missing.Instead = &served[i]
	}
	return Resource{}, missing
}

// resolveStored is Resolve for finding what exists. An expected CRD may add a
// version to a kind that has objects, and until it is applied only the old versions show them.
func (c *Client) resolveStored(ctx context.Context, apiVersion, kind string) (Resource, error) {
	resource, err := c.Resolve(ctx, apiVersion, kind)
	if _, expected := c.catalog.expected(apiVersion, kind); !expected {
		return resource, err
	}
	if err := c.Discover(ctx); err != nil {
		return Resource{}, err
	}
	group, _ := object.SplitAPIVersion(apiVersion)
	c.catalog.mu.Lock()
	served := c.catalog.served[group]
	c.catalog.mu.Unlock()
	if !slices.Contains(served, resource) && slices.ContainsFunc(served, func(r Resource) bool { return r.Kind == kind }) {
		return c.Fresh().Resolve(ctx, apiVersion, kind)
	}
	return resource, nil
}

func (c *Client) listVersion(ctx context.Context, group, apiVersion string) error {
	if err, asked := c.catalog.listed[apiVersion]; asked {
		return err
	}
	resources, err := c.resourcesOf(ctx, apiVersion)
	if apierrors.IsNotFound(err) {
		err = nil
		if slices.Contains(c.catalog.stale, apiVersion) {
			err = apierrors.NewServiceUnavailable("its server does not answer")
		}
	}
	c.catalog.served[group] = append(c.catalog.served[group], resources...)
	if !Fatal(err) {
		c.catalog.listed[apiVersion] = err
	}
	return err
}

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
			resources = append(resources, c.catalog.noting(resource, r.Get("verbs")))
		}
	}
	return resources, err
}

// APIs returns each "group/version" and "group/version/Kind" that the cluster serves, sorted.
func (c *Client) APIs(ctx context.Context) ([]string, error) {
	if err := c.Discover(ctx); err != nil {
		return nil, err
	}
	c.catalog.mu.Lock()
	defer c.catalog.mu.Unlock()
	// An API that is down is still installed, and a render must not flap with it.
	apis := slices.Concat(c.catalog.stale, c.catalog.subresources)
	for _, resources := range c.catalog.served {
		for _, r := range resources {
			apis = append(apis, r.APIVersion, r.APIVersion+"/"+r.Kind)
		}
	}
	for kind, crd := range c.catalog.defined {
		for _, version := range crd.Get("spec", "versions").Elements() {
			if api := kind.Group + "/" + version.GetText("name"); version.Get("served").IsTrue() {
				apis = append(apis, api, api+"/"+kind.Kind)
			}
		}
	}
	slices.Sort(apis)
	return slices.Compact(apis), nil
}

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

// Ref names an object of the resource.
func (r Resource) Ref(namespace, name string) object.Ref {
	return object.Ref{APIVersion: r.APIVersion, Kind: r.Kind, Namespace: namespace, Name: name}
}
