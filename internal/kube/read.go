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

// Reading is the result of reading one object. With neither field set, it does not exist.
type Reading struct {
	// Object is in another version if the one asked for is no longer served.
	Object object.Object
	// Err is why nothing is known of the object.
	Err error
}

// Read fetches many objects with about one request for each kind. The selector
// is a label selector that most of them are expected to match. It keeps the
// lists short, and an object that does not match is still found.
//
// A kind that is no longer served has no objects. The error is for what fails
// every object alike.
func (c *Client) Read(ctx context.Context, refs []object.Ref, selector string) (map[object.Ref]Reading, error) {
	r := reader{client: c, selector: selector, found: make(map[object.Ref]Reading, len(refs))}
	kinds := groupBy(refs, func(ref object.Ref) versionKind { return versionKind{ref.APIVersion, ref.Kind} })
	err := parallel.Each(kinds, func(_ int, refs []object.Ref) error { return r.readKind(ctx, refs) })
	return r.found, err
}

// Piecemeal returns a client whose Read never lists more than one namespace. It is for a caller
// that reads a cluster part by part, and would otherwise download each kind once for every part.
func (c *Client) Piecemeal() *Client {
	other := *c
	other.piecemeal = true
	return &other
}

// reader is the progress of one call of Read.
type reader struct {
	client   *Client
	selector string
	mu       sync.Mutex
	found    map[object.Ref]Reading
}

// record stores one reading for some objects. It returns the reading's error only if that is fatal.
func (r *reader) record(reading Reading, refs ...object.Ref) error {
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

// readKind reads objects of one kind.
func (r *reader) readKind(ctx context.Context, refs []object.Ref) error {
	resource, err := r.client.resolveForReading(ctx, refs[0].APIVersion, refs[0].Kind)
	if missing, notServed := errors.AsType[*NotServedError](err); notServed {
		if missing.Instead == nil {
			return r.record(Reading{}, refs...)
		}
		resource = *missing.Instead
	} else if err != nil {
		return r.record(Reading{Err: err}, refs...)
	}
	if r.client.piecemeal && !resource.Namespaced {
		return r.getEach(ctx, resource, refs)
	}

	byNamespace := func(ref object.Ref) string { return ref.Namespace }
	namespaces := groupBy(refs, byNamespace)
	if len(namespaces) > FewNamespaces && !r.client.piecemeal {
		// What this list does not find, or may not read, is looked for in each namespace.
		rest, err := r.list(ctx, resource, Query{Labels: r.selector}, refs)
		if Fatal(err) {
			return err
		}
		namespaces = groupBy(rest, byNamespace)
	}
	return parallel.Each(namespaces, func(_ int, refs []object.Ref) error { return r.readNamespace(ctx, resource, refs) })
}

// readNamespace reads objects of one kind in one namespace: with lists where that pays, and the rest one by one.
func (r *reader) readNamespace(ctx context.Context, resource Resource, refs []object.Ref) error {
	rest, err := r.listWhereCheaper(ctx, resource, refs)
	switch {
	case apierrors.IsNotFound(err): // The kind's CRD is still to come.
		return r.record(Reading{}, rest...)
	case err == nil, apierrors.IsForbidden(err), apierrors.IsMethodNotSupported(err): // A caller that may not list may still get.
		return r.getEach(ctx, resource, rest)
	}
	return r.record(Reading{Err: err}, rest...)
}

// listWhereCheaper tries ever broader lists while more than a few objects are left, and returns those that it has not recorded.
func (r *reader) listWhereCheaper(ctx context.Context, resource Resource, refs []object.Ref) (rest []object.Ref, err error) {
	namespace := refs[0].Namespace
	if len(refs) > fewObjects && r.selector != "" {
		refs, err = r.list(ctx, resource, Query{Namespace: namespace, Labels: r.selector}, refs)
	}
	if err != nil || len(refs) <= fewObjects {
		return refs, err
	}
	refs, total, err := r.recordAbsent(ctx, resource, refs)
	if err != nil || len(refs) <= fewObjects {
		return refs, err
	}
	// Download the whole kind only if at least half of it is wanted.
	if 2*len(refs) < total {
		return refs, nil
	}
	return r.list(ctx, resource, Query{Namespace: namespace}, refs)
}

// recordAbsent lists only the names in one namespace, and records the objects that are not among them.
// It returns the others, and how many objects of the kind the namespace has.
func (r *reader) recordAbsent(ctx context.Context, resource Resource, refs []object.Ref) (present []object.Ref, total int, err error) {
	names := map[string]bool{}
	err = r.client.EachName(ctx, resource, Query{Namespace: refs[0].Namespace}, func(o object.Object) { names[o.Name()] = true })
	if err != nil {
		return refs, 0, err
	}
	for _, ref := range refs {
		if names[ref.Name] {
			present = append(present, ref)
		} else {
			_ = r.record(Reading{}, ref)
		}
	}
	return present, len(names), nil
}

func (r *reader) getEach(ctx context.Context, resource Resource, refs []object.Ref) error {
	return parallel.Each(refs, func(_ int, ref object.Ref) error {
		reading := r.get(ctx, resource, ref)
		return r.record(reading, ref)
	})
}

// get reads one object, with a list of that one name if it may not get it.
// A read-only role may well grant only list on every kind, since get on every kind includes pods/exec.
func (r *reader) get(ctx context.Context, resource Resource, ref object.Ref) Reading {
	o, err := r.client.get(ctx, resource, ref.Namespace, ref.Name, nil)
	if apierrors.IsForbidden(err) {
		named := Query{Namespace: ref.Namespace, Fields: fields.OneTermEqualSelector("metadata.name", ref.Name).String()}
		if found, err := r.client.List(ctx, resource, named); err == nil {
			return Reading{Object: cmp.Or(found...)}
		}
	}
	return Reading{o, err}
}

// list records the objects that the query finds, and returns the others.
func (r *reader) list(ctx context.Context, resource Resource, query Query, refs []object.Ref) ([]object.Ref, error) {
	wanted := make(map[object.ID][]object.Ref, len(refs))
	for _, ref := range refs {
		id := ref.ID()
		if !resource.Namespaced {
			id.Namespace = "" // A manifest may give such an object a namespace, which the server ignores.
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
