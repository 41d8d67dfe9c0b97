package kube

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/parallel"
)

const (
	// fewObjects of a kind are cheaper to get one by one than to list.
	fewObjects = 2
	// FewNamespaces are cheaper to list one by one than the whole cluster is.
	FewNamespaces = 3
)

// Reading is what became of one object. With neither field set, it does not exist.
type Reading struct {
	// Object is in another version if the one asked for is no longer served.
	Object object.Object
	// Err is why nothing is known of the object.
	Err error
}

// Read fetches many objects with about one request for each kind. The selector
// is a label selector that most of them are expected to meet. It keeps the
// lists short, and an object that fails it is still found.
//
// A kind that is no longer served has no objects. The error is for what fails
// every object alike.
func (c *Client) Read(ctx context.Context, refs []object.Ref, selector string) (map[object.Ref]Reading, error) {
	r := reader{client: c, selector: selector, found: make(map[object.Ref]Reading, len(refs))}
	kinds := groupBy(refs, func(ref object.Ref) [2]string { return [2]string{ref.APIVersion, ref.Kind} })
	return r.found, parallel.Each(kinds, func(_ int, refs []object.Ref) error { return r.kind(ctx, refs) })
}

type reader struct {
	client   *Client
	selector string
	mu       sync.Mutex
	found    map[object.Ref]Reading
}

func (r *reader) note(reading Reading, refs ...object.Ref) error {
	if Fatal(reading.Err) {
		return reading.Err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, ref := range refs {
		r.found[ref] = reading
	}
	return nil
}

func (r *reader) kind(ctx context.Context, refs []object.Ref) error {
	resource, err := r.client.resolveStored(ctx, refs[0].APIVersion, refs[0].Kind)
	if missing, ok := errors.AsType[*NotServedError](err); ok {
		if missing.Instead == nil {
			return r.note(Reading{}, refs...)
		}
		resource, err = *missing.Instead, nil
	}
	if err != nil {
		return r.note(Reading{Err: err}, refs...)
	}

	namespaces := groupBy(refs, func(ref object.Ref) string { return ref.Namespace })
	if len(namespaces) > FewNamespaces {
		if refs, err = r.list(ctx, resource, Query{Labels: r.selector}, refs); Fatal(err) {
			return err
		}
		namespaces = groupBy(refs, func(ref object.Ref) string { return ref.Namespace })
	}
	return parallel.Each(namespaces, func(_ int, refs []object.Ref) error { return r.namespace(ctx, resource, refs) })
}

func (r *reader) namespace(ctx context.Context, resource Resource, refs []object.Ref) error {
	for _, selector := range slices.Compact([]string{r.selector, ""}) {
		if len(refs) <= fewObjects {
			break
		}
		var err error
		refs, err = r.list(ctx, resource, Query{Namespace: refs[0].Namespace, Labels: selector}, refs)
		if apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err) {
			break
		}
		if apierrors.IsNotFound(err) { // The kind's CRD is still to come.
			return r.note(Reading{}, refs...)
		}
		// A list with no selector is a snapshot of all there is, so a miss needs no second look.
		if err != nil || selector == "" {
			return r.note(Reading{Err: err}, refs...)
		}
	}
	return parallel.Each(refs, func(_ int, ref object.Ref) error {
		o, err := r.client.get(ctx, resource, ref.Namespace, ref.Name)
		return r.note(Reading{o, err}, ref)
	})
}

// list notes the objects that the query finds, and returns the others.
func (r *reader) list(ctx context.Context, resource Resource, query Query, refs []object.Ref) ([]object.Ref, error) {
	wanted := make(map[object.ID][]object.Ref, len(refs))
	for _, ref := range refs {
		id := ref.ID()
		if !resource.Namespaced {
			id.Namespace = "" // As a GET ignores it.
		}
		wanted[id] = append(wanted[id], ref)
	}
	objects, err := r.client.list(ctx, resource, query, "", func(o object.Object) bool {
		_, ok := wanted[o.ID()]
		return ok
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, o := range objects {
		for _, ref := range wanted[o.ID()] {
			r.found[ref] = Reading{Object: o}
		}
		delete(wanted, o.ID())
	}
	return slices.Concat(slices.Collect(maps.Values(wanted))...), err
}

func groupBy[K comparable](refs []object.Ref, key func(object.Ref) K) [][]object.Ref {
	groups := map[K][]object.Ref{}
	for _, ref := range refs {
		groups[key(ref)] = append(groups[key(ref)], ref)
	}
	return slices.Collect(maps.Values(groups))
}
