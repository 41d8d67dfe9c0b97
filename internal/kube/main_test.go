package kube

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/sandbox"
	"hull.dev/hull/internal/sys/parallel"
)

func TestMain(m *testing.M) { os.Exit(sandbox.Main(m)) }

var asHull = WriteOptions{Manager: object.Hull}

// site is a namespace. admin sets the scene, and client, behind the proxy, is under test.
type site struct {
	*testing.T
	namespace     string
	admin, client *Client
	proxy         *sandbox.Proxy
}

func newSite(t *testing.T) *site {
	cluster := sandbox.Shared(t)
	t.Parallel()
	s := &site{T: t, namespace: cluster.Namespace(t)}
	var err error
	s.proxy, err = cluster.Proxy()
	s.must(err)
	t.Cleanup(s.proxy.Close)
	s.admin, s.client = connect(t, cluster.Config), connect(t, s.proxy.Config)
	s.must(s.client.Discover(t.Context()))
	s.wantRequests(2)
	return s
}

func connect(t *testing.T, config *rest.Config) *Client {
	t.Helper()
	client, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// wantRequests checks the number of requests since it was last called.
func (s *site) wantRequests(want int) {
	s.Helper()
	if got := s.proxy.Requests(); len(got) != want {
		s.Errorf("%d requests, want %d: %v", len(got), want, got)
	}
	s.proxy.Reset()
}

func (s *site) parse(text string) object.Object {
	s.Helper()
	documents, err := document.ParseYAML("test.yaml", []byte(text), document.Options{})
	s.must(err)
	return object.Object{Node: documents[0]}
}

func (s *site) apply(objects ...object.Object) []object.Ref {
	s.Helper()
	s.must(parallel.Each(objects, func(_ int, o object.Object) error {
		_, err := s.admin.Apply(s.Context(), o, asHull)
		return err
	}))
	return object.Refs(objects)
}

// configMaps returns n ConfigMaps. Those with the prefix "marked" have hull's marks.
func (s *site) configMaps(prefix string, n int) []object.Object {
	objects := make([]object.Object, n)
	for i := range objects {
		objects[i] = object.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: s.namespace, Name: fmt.Sprint(prefix, i)}.Object()
		if prefix == "marked" {
			objects[i] = object.Owner{Tool: object.Hull, Namespace: s.namespace, Name: "web"}.Mark(objects[i])
		}
	}
	return objects
}

// crd defines Widget, in a group of this test's own, with a list that is keyed by id.
func (s *site) crd(versions ...string) object.Object {
	var served []string
	for i, version := range versions {
		served = append(served, fmt.Sprintf(`{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {
  parts: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [id],
    items: {type: object, required: [id], properties: {id: {type: string}}}}}}}}`, version, i == 0))
	}
	return s.parse(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.%[1]s.example},
  spec: {group: %[1]s.example, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [%s]}}`, s.namespace, strings.Join(served, ",")))
}

func (s *site) widget(version, name string) object.Ref {
	return object.Ref{APIVersion: s.namespace + ".example/" + version, Kind: "Widget", Namespace: s.namespace, Name: name}
}

func (s *site) await(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}

// install applies a CRD, and returns once a Widget named "one" exists in that version.
func (s *site) install(crd object.Object, version string) {
	s.Helper()
	s.apply(crd)
	s.await("the CRD", func() bool {
		_, err := s.admin.WithEmptyDiscovery().Apply(s.Context(), s.widget(version, "one").Object(), asHull)
		apis, _ := s.admin.WithEmptyDiscovery().APIs(s.Context())
		return err == nil && strings.Contains(strings.Join(apis, " "), s.widget(version, "").APIVersion)
	})
}

// first inflicts a fault on the first n requests.
func first(n int32, fault sandbox.Fault) sandbox.Hook {
	var seen atomic.Int32
	return func(sandbox.Request) sandbox.Fault {
		if seen.Add(1) <= n {
			return fault
		}
		return sandbox.Fault{}
	}
}

func refuse(status int, matches func(sandbox.Request) bool) sandbox.Hook {
	return func(r sandbox.Request) sandbox.Fault {
		if matches(r) {
			return sandbox.Fault{Status: status}
		}
		return sandbox.Fault{}
	}
}
