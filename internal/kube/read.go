package kube

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/sys/parallel"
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

// Piecemeal returns a client whose Read lists no further than a namespace, for a caller that reads a cluster part by part.
func (c *Client) Piecemeal() *Client {
	other := *c
	other.piecemeal = true
	return &other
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
		resource = *missing.Instead
		err = nil
	}
	if err != nil {
		return r.note(Reading{Err: err}, refs...)
	}

	namespaces := groupBy(refs, func(ref object.Ref) string { return ref.Namespace })
	if r.client.piecemeal && !resource.Namespaced {
		return r.each(ctx, resource, refs)
	} else if len(namespaces) > FewNamespaces && !r.client.piecemeal {
		if refs, err = r.list(ctx, resource, Query{Labels: r.selector}, refs); Fatal(err) {
			return err
		}
		namespaces = groupBy(refs, func(ref object.Ref) string { return ref.Namespace })
	}
	return parallel.Each(namespaces, func(_ int, refs []object.Ref) error { return r.namespace(ctx, resource, refs) })
}

// namespace downloads a whole kind only if most of it is wanted. Otherwise it learns from the names which objects to get.
func (r *reader) namespace(ctx context.Context, resource Resource, refs []object.Ref) (err error) {
	all := Query{Namespace: refs[0].Namespace}
	if len(refs) > fewObjects && r.selector != "" {
		refs, err = r.list(ctx, resource, Query{Namespace: all.Namespace, Labels: r.selector}, refs)
	}
	if len(refs) > fewObjects && err == nil {
		var total int
		if refs, total, err = r.existing(ctx, resource, refs); err == nil && len(refs) > fewObjects && 2*len(refs) >= total {
			refs, err = r.list(ctx, resource, all, refs)
		}
	}
	switch {
	case apierrors.IsNotFound(err): // The kind's CRD is still to come.
		return r.note(Reading{}, refs...)
	case err != nil && !apierrors.IsForbidden(err) && !apierrors.IsMethodNotSupported(err):
		return r.note(Reading{Err: err}, refs...)
	}
	return r.each(ctx, resource, refs)
}

func (r *reader) each(ctx context.Context, resource Resource, refs []object.Ref) error {
	return parallel.Each(refs, func(_ int, ref object.Ref) error { return r.note(r.one(ctx, resource, ref), ref) })
}

// existing notes the objects of one namespace that are absent. It returns the others, and how many the namespace has of the kind.
func (r *reader) existing(ctx context.Context, resource Resource, refs []object.Ref) (present []object.Ref, total int, err error) {
	names := map[string]bool{}
	if err := r.client.EachName(ctx, resource, Query{Namespace: refs[0].Namespace},
		func(o object.Object) { names[o.Name()] = true }); err != nil {
		return refs, 0, err
	}
	for _, ref := range refs {
		if names[ref.Name] {
			present = append(present, ref)
		} else {
			_ = r.note(Reading{}, ref)
		}
	}
	return present, len(names), nil
}

// one also serves a role that may list every kind but not get it, since get on every kind includes pods/exec.
func (r *reader) one(ctx context.Context, resource Resource, ref object.Ref) Reading {
	o, err := r.client.get(ctx, resource, ref.Namespace, ref.Name, nil)
	if apierrors.IsForbidden(err) {
		named := Query{Namespace: ref.Namespace, Fields: fields.OneTermEqualSelector("metadata.name", ref.Name).String()}
		if found, err := r.client.List(ctx, resource, named); err == nil {
			return Reading{Object: cmp.Or(found...)}
		}
	}
	return Reading{o, err}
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
