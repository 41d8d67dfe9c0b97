package kube

import (
	"context"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

const pageSize = "500"

// errNoName stops a request for one object from reaching its whole collection.
var errNoName = apierrors.NewBadRequest("the object has no name")

// Query narrows a list or a watch. An empty Namespace means all of them.
type Query struct {
	Namespace      string
	Labels, Fields string
	// Cached reads from the server's cache, which may be a moment behind. Without it, a server
	// with an older etcd reads every object of the kind from storage to apply a selector.
	Cached bool
}

func (q Query) values() url.Values {
	values := url.Values{}
	if q.Labels != "" {
		values.Set("labelSelector", q.Labels)
	}
	if q.Fields != "" {
		values.Set("fieldSelector", q.Fields)
	}
	if q.Cached {
		values.Set("resourceVersion", "0")
	}
	return values
}

// Get returns the zero Object if there is none.
func (c *Client) Get(ctx context.Context, ref object.Ref) (object.Object, error) {
	resource, err := c.Resolve(ctx, ref.APIVersion, ref.Kind)
	if err != nil {
		return object.Object{}, err
	}
	return c.get(ctx, resource, ref.Namespace, ref.Name, nil)
}

// Body gets the whole of an object that Names returned, or the zero Object if it is gone.
// It asks for that resourceVersion or a later one, which the server can answer from its cache.
func (c *Client) Body(ctx context.Context, name object.Object) (object.Object, error) {
	resource, err := c.Resolve(ctx, name.Ref().APIVersion, name.Ref().Kind)
	if err != nil {
		return object.Object{}, err
	}
	return c.get(ctx, resource, name.Namespace(), name.Name(), url.Values{"resourceVersion": {name.ResourceVersion()}})
}

func (c *Client) get(ctx context.Context, resource Resource, namespace, name string, query url.Values) (object.Object, error) {
	if name == "" {
		return object.Object{}, errNoName
	}
	o, err := c.send(ctx, resource, namespace, name, request{method: http.MethodGet, query: query})
	if apierrors.IsNotFound(err) {
		return object.Object{}, nil
	}
	return o, err
}

// send addresses a request to an object or a collection.
func (c *Client) send(ctx context.Context, resource Resource, namespace, name string, r request) (object.Object, error) {
	path, err := c.pathOf(resource, namespace, name)
	if err != nil {
		return object.Object{}, err
	}
	r.path = path
	n, err := c.doJSON(ctx, r)
	return object.Object{Node: n}, err
}

// List returns one consistent snapshot, read in pages.
func (c *Client) List(ctx context.Context, resource Resource, query Query) ([]object.Object, error) {
	return c.list(ctx, resource, query, "", everything)
}

const metadataOnly = "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadata"

// Names is List for the metadata alone.
func (c *Client) Names(ctx context.Context, resource Resource, query Query) ([]object.Object, error) {
	return c.list(ctx, resource, query, metadataOnly+"List", everything)
}

// Each is List for a caller that keeps little of each object, so that only one page is in memory at a time.
// see may get an object twice, if the list has to start over.
func (c *Client) Each(ctx context.Context, resource Resource, query Query, see func(object.Object)) error {
	return c.each(ctx, resource, query, "", see)
}

// EachName is Each for the metadata alone.
func (c *Client) EachName(ctx context.Context, resource Resource, query Query, see func(object.Object)) error {
	return c.each(ctx, resource, query, metadataOnly+"List", see)
}

func (c *Client) each(ctx context.Context, resource Resource, query Query, accept string, see func(object.Object)) error {
	_, err := c.list(ctx, resource, query, accept, func(o object.Object) bool {
		see(o)
		return false
	})
	return err
}

func (c *Client) list(ctx context.Context, resource Resource, query Query, accept string, wanted filter) ([]object.Object, error) {
	found, _, err := c.listAt(ctx, resource, query, accept, wanted)
	return found, err
}

// filter says which objects of a list to keep in memory.
type filter func(object.Object) bool

func everything(object.Object) bool { return true }

// listAt is list, and also returns the resourceVersion of the snapshot.
func (c *Client) listAt(ctx context.Context, resource Resource, query Query, accept string, wanted filter) (
	found []object.Object, version string, err error,
) {
	apiVersion, kind := document.NewString(resource.APIVersion), document.NewString(resource.Kind)
	values := query.values()
	values.Set("limit", pageSize)
	for restarts := 0; ; {
		if values.Has("continue") { // The token names the snapshot.
			values.Del("resourceVersion")
		}
		page, err := c.send(ctx, resource, query.Namespace, "", request{method: http.MethodGet, query: values, accept: accept})
		// etcd may compact the snapshot away between two pages, and the list must then start over.
		expired := apierrors.IsResourceExpired(err) || apierrors.IsGone(err)
		if expired && restarts < 3 {
			found = nil
			restarts++
			values.Del("continue")
			continue
		}
		if err != nil {
			return nil, "", err
		}
		for _, item := range page.Get("items").Elements() {
			// The items of a built-in kind's list do not say what they are.
			o := object.Object{Node: item.With("apiVersion", apiVersion).With("kind", kind)}
			if wanted(o) {
				found = append(found, o)
			}
		}
		next := page.GetText("metadata", "continue")
		if next == "" {
			return found, page.GetText("metadata", "resourceVersion"), nil
		}
		values.Set("continue", next)
	}
}
