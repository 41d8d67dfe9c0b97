package kube

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/sandbox"
)

func (s *site) wantRead(present, absent []object.Ref) map[object.Ref]Reading {
	s.Helper()
	found, err := s.client.Read(s.Context(), slices.Concat(present, absent), object.Hull.Selector())
	s.must(err)
	for i, ref := range slices.Concat(present, absent) {
		got, noted := found[ref]
		if exists := i < len(present); !noted || got.Err != nil || got.Object.Exists() != exists ||
			exists && (got.Object.Name() != ref.Name || got.Object.Kind() != ref.Kind) {
			s.Errorf("%s: got %v, %v; want it to exist: %v", ref, got.Object, got.Err, exists)
		}
	}
	return found
}

func TestReadTakesFewRequests(t *testing.T) {
	s := newSite(t)
	marked, plain := s.apply(s.configMaps("marked", 10)...), s.apply(s.configMaps("plain", 3)...)
	absent := object.Refs(s.configMaps("absent", 5))

	s.wantRead(marked, nil)
	s.wantRequests(1)
	s.wantRead(marked[:1], absent[:1])
	s.wantRequests(2)
	s.wantRead(slices.Concat(marked, plain[:1]), absent[:1])
	s.wantRequests(3) // A list, and a look at each miss.
	s.wantRead(slices.Concat(marked, plain), absent)
	s.wantRequests(2 + len(plain)) // A list with the selector, one of the names, and a look at each that is there.
	s.wantRead(marked, absent)
	s.wantRequests(2)

	s.proxy.Before(refuse(http.StatusForbidden, func(r sandbox.Request) bool { return r.Query.Has("limit") }))
	s.wantRead(marked, absent)
	s.wantRequests(1 + len(marked) + len(absent))
}

func TestReadAcrossNamespaces(t *testing.T) {
	s := newSite(t)
	var refs, namespaces []object.Ref
	for i := range FewNamespaces + 1 {
		name := fmt.Sprint(s.namespace, "-", i)
		s.apply(object.Ref{APIVersion: "v1", Kind: "Namespace", Name: name}.Object())
		refs = append(refs, s.apply(s.configMaps("marked", 1)[0].SetText(name, "metadata", "namespace"))...)
		// Manifests often give a namespace to what has none.
		namespaces = append(namespaces, object.Ref{APIVersion: "v1", Kind: "Namespace", Namespace: s.namespace, Name: name})
	}
	s.wantRead(refs, nil)
	s.wantRequests(1)
	s.wantRead(namespaces, nil)

	s.proxy.Before(refuse(http.StatusForbidden, func(r sandbox.Request) bool { return r.Path == "/api/v1/configmaps" }))
	s.wantRead(refs, nil)
}

func TestReadKindsThatMovedOrWent(t *testing.T) {
	s := newSite(t)
	s.install(s.crd("v1"), "v1")
	s.client = s.client.WithEmptyDiscovery()
	gone := object.Ref{APIVersion: "gone.example/v1", Kind: "Gadget", Namespace: s.namespace, Name: "one"}
	old := s.widget("v1beta1", "one")
	if got := s.wantRead([]object.Ref{old}, []object.Ref{gone})[old].Object; got.Ref() != s.widget("v1", "one") {
		t.Errorf("got %v, want it in v1", got)
	}

	// A version that is still to come must not make the object look new.
	next, crd := s.widget("v2", "one"), s.crd("v1", "v2")
	s.client.Expect([]object.Object{crd})
	s.wantRead([]object.Ref{next}, []object.Ref{s.widget("v2", "other")})
	s.install(crd, "v2")
	if got := s.wantRead([]object.Ref{next}, nil)[next].Object; got.Ref() != next {
		t.Errorf("got %v, want it in v2", got)
	}
}

func TestUnreadableIsNotAbsent(t *testing.T) {
	s := newSite(t)
	down := object.Ref{APIVersion: "down.example/v1", Kind: "Gadget", Name: "one"}
	refs := s.apply(s.configMaps("marked", 3)...)
	for _, c := range []struct {
		status int
		path   string
		ref    object.Ref
	}{{http.StatusServiceUnavailable, "down.example", down}, {http.StatusForbidden, "configmaps", refs[0]}} {
		s.proxy.Before(refuse(c.status, func(r sandbox.Request) bool { return strings.Contains(r.Path, c.path) }))
		found, err := s.client.Read(t.Context(), append(refs, down), "")
		if s.must(err); found[c.ref].Err == nil {
			t.Errorf("%s reads as absent after a %d", c.ref, c.status)
		}
	}
	s.proxy.Before(first(100, sandbox.Fault{Status: http.StatusUnauthorized}))
	if _, err := s.client.Read(t.Context(), refs, ""); !apierrors.IsUnauthorized(err) {
		t.Errorf("got error %v, want the whole read to fail", err)
	}
}

func TestListInPages(t *testing.T) {
	s := newSite(t)
	const count = 501
	s.apply(s.configMaps("plain", count)...) // Unmarked, or they would lengthen other tests' lists.
	var expiries atomic.Int32
	s.proxy.Before(refuse(http.StatusGone, func(r sandbox.Request) bool { return r.Query.Has("continue") && expiries.Add(-1) >= 0 }))
	query := Query{Namespace: s.namespace, Fields: "metadata.name!=kube-root-ca.crt"}

	for expired, list := range []func(context.Context, Resource, Query) ([]object.Object, error){s.client.Names, s.client.List} {
		expiries.Store(int32(expired))
		objects, err := list(t.Context(), ConfigMaps, query)
		if s.must(err); len(objects) != count || len(object.Index(objects)) != count || objects[0].Kind() != "ConfigMap" {
			t.Errorf("listed %d objects, want %d", len(objects), count)
		}
		s.wantRequests(2 + 2*expired)
	}
	expiries.Store(100)
	if _, err := s.client.List(t.Context(), ConfigMaps, query); !apierrors.IsGone(err) {
		t.Errorf("got error %v, want to give up", err)
	}
}

// events passes on what a watch sees, as text.
type events chan string

func (s events) Listed(objects []object.Object) { s <- fmt.Sprint("listed ", object.Refs(objects)) }
func (s events) Changed(o object.Object)        { s <- "changed " + o.Ref().String() }
func (s events) Deleted(o object.Object)        { s <- "deleted " + o.Ref().String() }

func TestWatch(t *testing.T) {
	s := newSite(t)
	objects := s.configMaps("marked", 2)
	s.apply(objects[0])
	seen := make(events, 10)
	want := func(text string) {
		t.Helper()
		if got := <-seen; got != text {
			t.Fatalf("got %q, want %q", got, text)
		}
	}
	go s.client.Watch(t.Context(), ConfigMaps, Query{Namespace: s.namespace, Labels: object.Hull.Selector()}, seen, func(error) {})
	want(fmt.Sprint("listed ", object.Refs(objects[:1])))
	s.must(remove(t, s.admin, objects[0]))
	want("deleted " + objects[0].Ref().String())
	s.apply(objects[1])
	want("changed " + objects[1].Ref().String())
}
