package web

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"hull.dev/hull/internal/watch"
)

// metrics' names and labels are a public format. The label context is there only where several are watched.
func metrics(watcher *watch.Watcher) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s := watcher.Snapshot()
		registry := prometheus.NewRegistry()
		gauge := func(name, help string, labels ...string) func(context string, values ...string) prometheus.Gauge {
			if len(s.Clusters) > 1 {
				labels = append(labels, "context")
			}
			vector := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
			registry.MustRegister(vector)
			return func(context string, values ...string) prometheus.Gauge {
				return vector.WithLabelValues(append(values, context)[:len(labels)]...)
			}
		}
		findings := gauge("hull_release_findings", "Findings, by release and class.", "namespace", "release", "class")
		unready := gauge("hull_release_unready_objects", "Objects of a release that are not ready.", "namespace", "release")
		trouble := gauge("hull_release_trouble", "1 if the last run failed or died, or the record cannot be read.", "namespace", "release")
		unmanaged := gauge("hull_unmanaged_objects", "Objects that no tool applied.", "namespace")
		fresh := gauge("hull_watch_fresh", "1 while the cluster's findings are kept up, and 0 while they are stale.")

		for _, c := range s.Clusters {
			fresh(c.Context).Set(oneIf(c.Whole && c.Stale == ""))
		}
		for _, e := range s.Entries {
			for class, count := range e.Found.Summary.ByClass() {
				if count > 0 || !s.IsStale(e.Context) { // A stale zero would read as clean.
					findings(e.Context, e.Namespace, e.Name, string(class)).Add(float64(count))
				}
			}
			unready(e.Context, e.Namespace, e.Name).Add(float64(len(ailing(e.Health))))
			trouble(e.Context, e.Namespace, e.Name).Add(oneIf(e.Trouble != ""))
		}
		for _, u := range s.Report.Unmanaged {
			unmanaged(u.Context, u.Namespace).Inc()
		}
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	})
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
