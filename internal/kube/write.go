package kube

import (
	"context"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/object"
)

// WriteOptions go with every write.
type WriteOptions struct {
	Manager object.Tool
	DryRun  bool
}

func (o WriteOptions) values() url.Values {
	values := url.Values{"fieldManager": {string(o.Manager)}, "fieldValidation": {"Strict"}}
	if o.DryRun {
		values.Set("dryRun", "All")
	}
	return values
}

func (c *Client) write(ctx context.Context, ref object.Ref, r request) (object.Object, error) {
	resource, err := c.Resolve(ctx, ref.APIVersion, ref.Kind)
	if err != nil {
		return object.Object{}, err
	}
	if r.contentType == "" {
		r.contentType = "application/json"
	}
	if r.method == http.MethodPost {
		ref.Name = ""
	} else if ref.Name == "" {
		return object.Object{}, errNoName
	}
	return c.send(ctx, resource, ref.Namespace, ref.Name, r)
}

// Apply is a forced server-side apply. It returns the object as the server stored it.
func (c *Client) Apply(ctx context.Context, o object.Object, options WriteOptions) (object.Object, error) {
	query := options.values()
	query.Set("force", "true")
	// An apply refuses unknown fields by itself. Strict would only have the body parsed twice.
	query.Del("fieldValidation")
	return c.write(ctx, o.Ref(), request{method: http.MethodPatch, query: query, contentType: "application/apply-patch+yaml", body: o.JSON()})
}

// Create fails with AlreadyExists also if an attempt whose answer was lost had succeeded.
func (c *Client) Create(ctx context.Context, o object.Object, options WriteOptions) (object.Object, error) {
	return c.write(ctx, o.Ref(), request{method: http.MethodPost, query: options.values(), body: o.JSON()})
}

// Update replaces the object if its resourceVersion is still current. It fails
// with Conflict also if an attempt whose answer was lost had succeeded.
func (c *Client) Update(ctx context.Context, o object.Object, options WriteOptions) (object.Object, error) {
	return c.write(ctx, o.Ref(), request{method: http.MethodPut, query: options.values(), body: o.JSON()})
}

// Assignment sets the value at a JSON pointer.
type Assignment struct {
	Pointer string
	Value   *document.Node
}

// Patch makes the assignments as one JSON patch.
func (c *Client) Patch(ctx context.Context, ref object.Ref, assignments []Assignment, options WriteOptions) (object.Object, error) {
	operations := make([]*document.Node, len(assignments))
	for i, a := range assignments {
		operations[i] = document.NewMap().With("op", document.NewString("add")).With("path", document.NewString(a.Pointer)).With("value", a.Value)
	}
	body := document.NewList(operations...).JSON()
	return c.write(ctx, ref, request{method: http.MethodPatch, query: options.values(), contentType: "application/json-patch+json", body: body})
}

// Delete removes that very object, and in the background what it owns. If it is
// gone, or another has taken its name, there is nothing to do.
func (c *Client) Delete(ctx context.Context, o object.Object) error {
	return c.deleteIfSame(ctx, o, "uid")
}

// DeleteUnchanged is Delete, but also leaves an object that was written since o was read.
func (c *Client) DeleteUnchanged(ctx context.Context, o object.Object) error {
	return c.deleteIfSame(ctx, o, "uid", "resourceVersion")
}

func (c *Client) deleteIfSame(ctx context.Context, o object.Object, metadata ...string) error {
	options := document.NewMap().With("propagationPolicy", document.NewString("Background"))
	for _, key := range metadata {
		options = options.WithAt([]string{"preconditions", key}, o.Get("metadata", key))
	}
	_, err := c.write(ctx, o.Ref(), request{method: http.MethodDelete, body: options.JSON()})
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}
