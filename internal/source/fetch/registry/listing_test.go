package registry

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
)

func TestListFollowsPagesOfTags(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("last") == "" {
			w.Header().Set("Link", `</v2/web/tags/list?last=latest>; rel="next"`)
			fmt.Fprint(w, `{"tags": ["1.0.0", "20261231", "latest"]}`)
			return
		}
		fmt.Fprint(w, `{"tags": ["sha256-00.sig", "v1.1.0", "2.0.0_build.7"]}`)
	})
	got, err := newClient(t).List(t.Context(), "oci://"+HostOf(url)+"/web")
	check(t, err)
	if want := (Listing{"": {{Version: "1.0.0"}, {Version: "v1.1.0"}, {Version: "2.0.0+build.7"}}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestListAndFetchShareOneFreshIndex(t *testing.T) {
	data := packed(t, "Chart.yaml", 10)
	var indexes atomic.Int32
	publish := publishing(data, "charts/web.tgz", sending(data, len(data)))
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/index.yaml" {
			indexes.Add(1)
		}
		publish(w, r)
	})
	c := newClient(t)
	address := strings.Replace(url, "://", "://ci:sesame@", 1)
	c.writeToCache(c.indexPath(Repository{URL: url}), []byte("entries: {web: [{version: 0.1.0}]}"))

	got, err := c.List(t.Context(), address)
	check(t, err)
	if want := (Listing{"web": {{"1.0.0", url + "/charts/web.tgz"}}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	_, err = c.Fetch(t.Context(), Request{Source: address, Name: "web", Version: "1.0.0"})
	check(t, err)
	if indexes.Load() != 1 {
		t.Errorf("the index was fetched %d times", indexes.Load())
	}
}

func TestListErrorsHoldNoPassword(t *testing.T) {
	host := HostOf(serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	for _, form := range []string{"http://ci:sesame@%s", "http://%s?token=sesame", "oci://ci:sesame@%s/web"} {
		_, err := newClient(t).List(t.Context(), fmt.Sprintf(form, host))
		if err == nil || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s: got %v", form, err)
		}
	}
	if _, err := newClient(t).List(t.Context(), serve(t, http.NotFound)); !errors.Is(err, ErrNoIndex) {
		t.Errorf("got %v, want %v", err, ErrNoIndex)
	}
}

func TestSplitTag(t *testing.T) {
	const web = "oci://example.com:5000/team/web"
	for suffix, want := range map[string]string{
		"": "", ":1.2.0": "1.2.0", ":1.2.0_b1": "1.2.0+b1", ":stable": "", "@sha256:00": "", ":v1.2.0@sha256:00": "v1.2.0",
	} {
		if repository, version := SplitTag(web + suffix); repository != web || version != want {
			t.Errorf("%q: got %s and %q, want %q", suffix, repository, version, want)
		}
	}
}
