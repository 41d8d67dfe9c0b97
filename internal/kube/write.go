package kube

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// WriteOptions go with every write.
type WriteOptions struct {
	Manager object.Tool
	DryRun  bool
	// Lenient has the server drop an unknown field with a warning. An apply cannot be lenient.
	Lenient bool
}

func (o WriteOptions) values() url.Values {
	values := url.Values{"fieldManager": {o.Manager.Name}, "fieldValidation": {"Strict"}}
	if o.Lenient {
		values.Set("fieldValidation", "Warn")
	}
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
	const contentType = "application/apply-patch+yaml"
	return c.write(ctx, o.Ref(), request{method: http.MethodPatch, query: query, contentType: contentType, body: o.JSON()})
}

// Create creates the object. It also fails with AlreadyExists if an earlier attempt succeeded and its answer was lost.
func (c *Client) Create(ctx context.Context, o object.Object, options WriteOptions) (object.Object, error) {
	return c.write(ctx, o.Ref(), request{method: http.MethodPost, query: options.values(), body: o.JSON()})
}

// Update replaces the object if its resourceVersion is still current. It also
// fails with Conflict if an earlier attempt succeeded and its answer was lost.
func (c *Client) Update(ctx context.Context, o object.Object, options WriteOptions) (object.Object, error) {
	return c.write(ctx, o.Ref(), request{method: http.MethodPut, query: options.values(), body: o.JSON()})
}

// Assignment sets the value at a JSON pointer, or removes it if Value is nil.
type Assignment struct {
	Pointer string
	Value   *document.Node
}

// Patch makes the assignments as one JSON patch.
func (c *Client) Patch(ctx context.Context, ref object.Ref, assignments []Assignment, options WriteOptions) (object.Object, error) {
	operations := make([]*document.Node, len(assignments))
	for i, a := range assignments {
		op := "add" // In a JSON patch, this also replaces a key that exists.
		if a.Value == nil {
			op = "remove"
		}
		operation := document.NewMap().With("op", document.NewString(op)).With("path", document.NewString(a.Pointer))
		operations[i] = operation.With("value", a.Value)
	}
	body := document.NewList(operations...).JSON()
	return c.write(ctx, ref, request{
		method: http.MethodPatch, query: options.values(), contentType: "application/json-patch+json", body: body,
	})
}

// Overwrite makes a running object into next, except for its status. It fails with Conflict if the
// object has changed since it was read. Unlike Update, it needs only the right to patch, as an apply does.
func (c *Client) Overwrite(ctx context.Context, running, next object.Object, options WriteOptions) (object.Object, error) {
	var assignments []Assignment
	assign := func(keys ...string) {
		if value := next.Get(keys...); !document.Equal(value, running.Get(keys...)) {
			assignments = append(assignments, Assignment{diff.Pointer(keys...), value})
		}
	}
	keysOfBoth := document.NewMap(slices.Concat(running.Fields, next.Fields)...)
	for _, f := range keysOfBoth.Fields {
		if f.Key != "metadata" && f.Key != "status" {
			assign(f.Key)
		}
	}
	for _, key := range []string{"labels", "annotations", "finalizers", "ownerReferences", "managedFields"} {
		assign("metadata", key)
	}
	if !options.DryRun {
		assignments = append(assignments, Assignment{"/metadata/resourceVersion", running.Get("metadata", "resourceVersion")})
	}
	return c.Patch(ctx, running.Ref(), assignments, options)
}

// Cascading returns a client whose deletions have another propagation policy than Background.
func (c *Client) Cascading(policy metav1.DeletionPropagation) *Client {
	other := *c
	other.cascade = policy
	return &other
}

// Delete deletes an object, provided that it is still as it was read. If someone has written it since, Delete
// reads it again and asks stillUnwanted. If that says no, the object stays, and Delete reports it as spared.
//
// If the object is gone, or another has taken its name, there is nothing to do.
func (c *Client) Delete(ctx context.Context, o object.Object, stillUnwanted func(now object.Object) bool) (spared bool, err error) {
	const maxTries = 10
	for try := 1; ; try++ {
		err := c.deleteVersion(ctx, o)
		if apierrors.IsNotFound(err) {
			return false, nil
		}
		if !apierrors.IsConflict(err) || try == maxTries {
			return false, err
		}
		now, err := c.Get(ctx, o.Ref())
		if err != nil || now.UID() != o.UID() {
			return false, err
		}
		if !stillUnwanted(now) {
			return true, nil
		}
		o = now
	}
}

// deleteVersion fails with Conflict unless the object still has that UID and resourceVersion.
func (c *Client) deleteVersion(ctx context.Context, o object.Object) error {
	policy := cmp.Or(c.cascade, metav1.DeletePropagationBackground)
	options := document.NewMap().With("propagationPolicy", document.NewString(string(policy)))
	for _, key := range []string{"uid", "resourceVersion"} {
		options = options.WithAt([]string{"preconditions", key}, o.Get("metadata", key))
	}
	_, err := c.write(ctx, o.Ref(), request{method: http.MethodDelete, body: options.JSON()})
	return err
}
