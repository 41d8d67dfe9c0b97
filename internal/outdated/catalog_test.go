package outdated

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/source/load"
)

func TestAFailingRepositoryIsAskedOnce(t *testing.T) {
	hang := func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
	for want, handler := range map[string]http.HandlerFunc{
		"it took more than": hang,
		"401 Unauthorized":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"it has no entries": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				handler(w, r)
			}))
			defer server.Close()
			c := &Catalog{Finder: load.Finder{Client: &registry.Client{}}, Timeout: time.Minute}
			if strings.HasPrefix(want, "it took") {
				c.Timeout = 100 * time.Millisecond
			}
			for _, name := range []string{"web", "db"} {
				_, err := c.Versions(t.Context(), SourceAt(server.URL, "team", name))
				if !isUnanswered(err) || !strings.Contains(err.Error(), want) {
					t.Errorf("%s: got %v", name, err)
				}
			}
			if requests.Load() > 1 || len(c.Unanswered()) != 1 {
				t.Errorf("got %d requests, and the warnings %q", requests.Load(), c.Unanswered())
			}
		})
	}
}
