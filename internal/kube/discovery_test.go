package kube

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/sandbox"
)

func TestResolve(t *testing.T) {
	s := newSite(t)
	for _, want := range []Resource{Secrets, ConfigMaps, Pods, Events, Namespaces, Autoscalers,
		{"apps/v1", "Deployment", "deployments", true}} {
		if got, err := s.client.Resolve(t.Context(), want.APIVersion, want.Kind); err != nil || got != want {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
	s.wantRequests(0)

	for _, c := range [][3]string{
		{"apps/v1beta1", "Deployment", "the cluster does not serve Deployment in apps/v1beta1, but in apps/v1"},
		{"apps/v1beta1", "Nothing", "the cluster does not serve Nothing in apps/v1beta1"},
		{"apps/v1", "Scale", "the cluster does not serve Scale in apps/v1"},
	} {
		_, err := s.client.Resolve(t.Context(), c[0], c[1])
		if _, ok := errors.AsType[*NotServedError](err); !ok || err.Error() != c[2] || Fatal(err) {
			t.Errorf("got error %v, want %s", err, c[2])
		}
	}
	s.wantRequests(2)

	apis, err := s.client.APIs(t.Context())
	if s.must(err); !slices.Contains(apis, "v1") || !slices.Contains(apis, "batch/v1/Job") {
		t.Errorf("APIs: %v", apis)
	}
}

func TestResolveFindsANewCRD(t *testing.T) {
	s := newSite(t)
	s.install(s.crd("v1"), "v1")
	o, err := s.client.Get(t.Context(), s.widget("v1", "one"))
	if s.must(err); !o.Exists() {
		t.Error("the Widget was not found")
	}
}

func (s *site) wantKey(client *Client, want string) {
	s.Helper()
	widget, err := client.Type(s.Context(), s.widget("v1", "").APIVersion, "Widget")
	if s.must(err); strings.Join(widget.Field("parts").Keys(), ",") != want {
		s.Errorf("the list has the keys %v, want %q", widget.Field("parts").Keys(), want)
	}
}

func TestExpect(t *testing.T) {
	s := newSite(t)
	s.wantKey(s.client, "")
	s.proxy.Reset()

	s.client.Expect([]object.Object{s.configMaps("other", 1)[0], s.crd("v1")})
	s.wantKey(s.client, "id")
	v1 := s.widget("v1", "").APIVersion
	if got, err := s.client.Resolve(t.Context(), v1, "Widget"); err != nil || got != (Resource{v1, "Widget", "widgets", true}) {
		t.Errorf("got %v, %v", got, err)
	}
	s.wantRequests(0)
	if _, err := s.client.Resolve(t.Context(), s.widget("v2", "").APIVersion, "Widget"); err == nil {
		t.Error("a version that the CRD lacks resolves")
	}
	s.wantRead(nil, []object.Ref{s.widget("v1", "a"), s.widget("v1", "b"), s.widget("v1", "c")})
}

func TestTypeOfACustomKind(t *testing.T) {
	s := newSite(t)
	s.install(s.crd("v1"), "v1")
	s.wantKey(s.client.WithEmptyDiscovery(), "id") // Whether or not OpenAPI has caught up.

	s.client.CacheDir = t.TempDir()
	s.proxy.Before(refuse(http.StatusForbidden, func(r sandbox.Request) bool { return strings.Contains(r.Path, "customresourcedefinitions") }))
	s.await("OpenAPI", func() bool {
		widget, _ := s.client.WithEmptyDiscovery().Type(t.Context(), s.widget("v1", "").APIVersion, "Widget")
		return widget != nil
	})
	s.proxy.Reset()
	s.wantKey(s.client.WithEmptyDiscovery(), "id")
	s.wantRequests(1)

	cached, _ := filepath.Glob(filepath.Join(s.client.CacheDir, "openapi", "*"))
	if len(cached) != 1 {
		t.Fatalf("the cache holds %v", cached)
	}
	s.must(os.Truncate(cached[0], 100))
	s.wantKey(s.client, "id")
	s.wantKey(s.client, "id")
	s.wantRequests(1)
}
