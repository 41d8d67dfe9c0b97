package kube

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/sandbox"
)

func TestRetries(t *testing.T) {
	s := newSite(t)
	o := s.configMaps("plain", 1)[0]
	for _, c := range []struct {
		fault    sandbox.Fault
		faults   int32
		requests int
	}{
		{sandbox.Fault{Cut: true}, 2, 3},
		{sandbox.Fault{Status: http.StatusTooManyRequests}, 2, 3},
		{sandbox.Fault{Status: http.StatusBadGateway}, 1, 2},
		{sandbox.Fault{Status: http.StatusServiceUnavailable}, 9, 4},
		{sandbox.Fault{Status: http.StatusInternalServerError}, 9, 1},
		{sandbox.Fault{Status: http.StatusForbidden}, 9, 1},
	} {
		s.proxy.Before(first(c.faults, c.fault))
		if _, err := s.client.Apply(t.Context(), o, asHull); (err == nil) != (c.requests > int(c.faults)) || Fatal(err) {
			t.Errorf("%+v: got error %v", c.fault, err)
		}
		s.wantRequests(c.requests)
	}
}

// The server sheds load with a header and plain text, before any Status is made.
func TestRetryAfter(t *testing.T) {
	t.Parallel()
	var refused atomic.Pointer[time.Time]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if refused.CompareAndSwap(nil, new(time.Now())) {
			w.Header().Set("Retry-After", "1")
			http.Error(w, "Too many requests, please try again later.", http.StatusTooManyRequests)
			return
		}
		fmt.Fprintf(w, `{"gitVersion":"waited %t"}`, time.Since(*refused.Load()) >= time.Second)
	}))
	defer server.Close()
	if got, err := connect(t, &rest.Config{Host: server.URL}).Version(t.Context()); got != "waited true" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestClusterThatWasNeverThereIsTriedOnce(t *testing.T) {
	dials := 0
	client := connect(t, &rest.Config{Host: "http://127.0.0.1", Dial: func(context.Context, string, string) (net.Conn, error) {
		dials++
		return nil, &net.OpError{Op: "dial", Err: errors.New("connection refused")}
	}})
	_, err := client.Version(t.Context())
	if _, ok := errors.AsType[*UnreachableError](err); !ok || !Fatal(err) || dials != 1 {
		t.Errorf("got error %v after %d dials", err, dials)
	}
}

func TestGuardIsAskedBeforeEachAttemptAtAWrite(t *testing.T) {
	s := newSite(t)
	o, lost, asked := s.configMaps("plain", 1)[0], errors.New("lost"), 0
	guarded := s.client.Guarded(func(context.Context) error {
		if asked++; asked > 1 {
			return lost
		}
		return nil
	})
	s.proxy.Before(first(1, sandbox.Fault{Cut: true}))
	_, applied := guarded.Apply(t.Context(), o, asHull)
	_, created := guarded.Create(t.Context(), o, asHull)
	for _, err := range []error{applied, created, remove(t, guarded, o)} {
		if !errors.Is(err, lost) {
			t.Errorf("got error %v, want the guard's", err)
		}
	}
	s.wantRequests(1)

	_, err := guarded.Apply(t.Context(), o, WriteOptions{Manager: object.Hull, DryRun: true})
	s.must(err)
	allowed, err := guarded.Allowed(t.Context(), Permission{Verb: "get", Resource: "pods"})
	s.must(err)
	stored, err := guarded.Get(t.Context(), o.Ref())
	if s.must(err); stored.Exists() || !allowed {
		t.Errorf("stored %v, allowed %v", stored, allowed)
	}
}

func TestNamesLeadToNoOtherURL(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{"", ".", "..", "a/b", "a%2Fb"} {
		o := s.configMaps("plain", 1)[0].SetText(name, "metadata", "name")
		_, err := s.client.Get(t.Context(), o.Ref())
		if deleted := remove(t, s.client, o); !apierrors.IsBadRequest(err) || !apierrors.IsBadRequest(deleted) {
			t.Errorf("%q: got errors %v and %v", name, err, deleted)
		}
	}
	s.wantRequests(0)
}

func TestConfined(t *testing.T) {
	s := newSite(t)
	confined, inside := s.client.Confined(s.namespace), s.configMaps("plain", 1)[0]
	_, err := confined.Apply(t.Context(), inside, asHull)
	s.must(err)
	_, neighbour := confined.Apply(t.Context(), inside.SetText("default", "metadata", "namespace"), asHull)
	_, clusterScoped := confined.Get(t.Context(), object.Ref{APIVersion: "v1", Kind: "Namespace", Namespace: s.namespace, Name: "default"})
	_, everywhere := confined.WithEmptyDiscovery().List(t.Context(), ConfigMaps, Query{})
	for _, err := range []error{neighbour, clusterScoped, everywhere} {
		if !apierrors.IsForbidden(err) || Fatal(err) {
			t.Errorf("got error %v, want Forbidden", err)
		}
	}
	s.wantRequests(1)
}

func TestOnlyUnconfinedWidensAConfinement(t *testing.T) {
	s := newSite(t)
	confined := s.client.Confined(s.namespace)
	for about, client := range map[string]*Client{
		"no namespace":              s.client.Confined(""),
		"no namespace, second time": confined.Confined(""),
		"another namespace":         confined.Confined("default"),
	} {
		for _, namespace := range []string{"", "default", s.namespace} {
			if _, err := client.List(t.Context(), ConfigMaps, Query{Namespace: namespace}); !apierrors.IsForbidden(err) {
				t.Errorf("%s: a list of %q got error %v, want Forbidden", about, namespace, err)
			}
		}
	}
	s.wantRequests(0)

	_, err := confined.Confined(s.namespace).List(t.Context(), ConfigMaps, Query{Namespace: s.namespace})
	s.must(err)
	_, err = confined.Unconfined().List(t.Context(), ConfigMaps, Query{Namespace: "default"})
	s.must(err)
	s.wantRequests(2)
}

func TestDeleteSparesANamesake(t *testing.T) {
	s := newSite(t)
	o := s.configMaps("plain", 1)[0]
	old, err := s.client.Create(t.Context(), o, asHull)
	s.must(err)
	s.proxy.After(first(1, sandbox.Fault{Cut: true}))
	s.must(remove(t, s.client, old))

	namesake, err := s.client.Create(t.Context(), o, asHull)
	s.must(err)
	s.must(remove(t, s.client, old))
	if got, err := s.client.Get(t.Context(), o.Ref()); got.UID() != namesake.UID() {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestDeleteDecidesAgainOnWhatHasChanged(t *testing.T) {
	s := newSite(t)
	read, err := s.client.Create(t.Context(), s.configMaps("plain", 1)[0], asHull)
	s.must(err)
	_, err = s.client.Patch(t.Context(), read.Ref(), []Assignment{{"/data", s.parse("a: b").Node}}, asHull)
	s.must(err)
	for _, unwanted := range []bool{false, true} {
		seen := ""
		spared, err := s.client.Delete(t.Context(), read, func(now object.Object) bool {
			seen = now.GetText("data", "a")
			return unwanted
		})
		s.must(err)
		left, err := s.client.Get(t.Context(), read.Ref())
		s.must(err)
		if seen != "b" || spared == unwanted || left.Exists() == unwanted {
			t.Errorf("unwanted is %t: saw %q, spared is %t, and left %v", unwanted, seen, spared, left)
		}
	}
}

func remove(t *testing.T, client *Client, o object.Object) error {
	_, err := client.Delete(t.Context(), o, func(object.Object) bool { return true })
	return err
}

func TestUnknownFieldsAreRefused(t *testing.T) {
	s := newSite(t)
	o := s.configMaps("plain", 1)[0].Set(document.NewMap(), "dta")
	_, applied := s.client.Apply(t.Context(), o, asHull)
	_, created := s.client.Create(t.Context(), o, asHull)
	for _, err := range []error{applied, created} {
		if err == nil || !strings.Contains(err.Error(), "dta") {
			t.Errorf("got error %v, want the field named", err)
		}
	}
	s.wantRequests(2)
}
