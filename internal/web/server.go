// Package web shows findings in a browser: live from a watcher, or as one file.
//
// Pages are rendered on the server by html/template, which escapes all text from
// the cluster. A small script listens to /events, and fetches the page again
// whenever the watcher reports a change. Nothing here writes to a cluster.
package web

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"sync"
	"time"

	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/watch"
)

//go:embed static templates
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/*.html"))
})

type server struct {
	watcher *watch.Watcher
}

// Handler serves the page, the API, the metrics and the probes. It changes nothing.
func Handler(watcher *watch.Watcher, access Access) http.Handler {
	s := server{watcher}
	static, _ := fs.Sub(files, "static")
	open, guarded := http.NewServeMux(), http.NewServeMux()
	guarded.HandleFunc("GET /{$}", s.overview)
	guarded.HandleFunc("GET /release", s.release)
	guarded.HandleFunc("GET /timeline", s.timeline)
	guarded.HandleFunc("GET /events", s.events)
	guarded.HandleFunc("GET /api/drift", s.api)
	guarded.Handle("GET /metrics", metrics(watcher))
	guarded.Handle("GET /static/", http.StripPrefix("/static/", http.FileServerFS(static)))
	open.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	open.HandleFunc("GET /readyz", s.ready)
	open.Handle("/", access.withToken(guarded))
	return withHeaders(access.withHostCheck(open))
}

func withHeaders(next http.Handler) http.Handler {
	policy := "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; " +
		"frame-ancestors 'none'; style-src '" + styleHash() + "'"
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// render buffers the page, so that an error in a template gives a 500 and not half a page.
func render[T any](w http.ResponseWriter, status int, name string, data T) {
	var page bytes.Buffer
	if err := templates().ExecuteTemplate(&page, name, data); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // This fails only if the client has gone.
}

func (s server) ready(w http.ResponseWriter, _ *http.Request) {
	if !s.watcher.Snapshot().Ready() {
		http.Error(w, "the first comparison has not finished", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (s server) api(w http.ResponseWriter, _ *http.Request) {
	snapshot := s.watcher.Snapshot()
	w.Header().Set("Content-Type", "application/json")
	if !snapshot.Ready() {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_ = report.Data(w, report.JSON, snapshot.Report)
}

// events streams server-sent events that say that something has changed, but not what.
// A heartbeat lets the page tell a quiet server from a lost one.
func (s server) events(w http.ResponseWriter, r *http.Request) {
	const heartbeat, atMostEvery = 10 * time.Second, 150 * time.Millisecond
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // Otherwise an nginx in front would hold the events back.
	fmt.Fprint(w, "retry: 1000\n")
	changed := s.watcher.Changed()
	event := "change"
	for {
		fmt.Fprintf(w, "data: %s\n\n", event)
		if err := http.NewResponseController(w).Flush(); err != nil {
			return
		}
		// The pause folds a burst of changes into one event.
		if err := kube.Sleep(r.Context(), atMostEvery); err != nil {
			return
		}
		select {
		case <-r.Context().Done():
			return
		case <-time.After(heartbeat):
			event = "beat"
		case <-changed:
			event = "change"
			changed = s.watcher.Changed()
		}
	}
}
