package web

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"hull.dev/hull/internal/watch"
)

// metrics serves the findings to Prometheus. The names and labels are a public format.
// Each scrape gets a new registry, so that the series of an uninstalled release disappear.
func metrics(watcher *watch.Watcher) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		promhttp.HandlerFor(registryOf(watcher.Snapshot()), promhttp.HandlerOpts{}).ServeHTTP(w, r)
	})
}

// gauge is a metric that has the label "context" only if several clusters are watched.
type gauge struct {
	vector     *prometheus.GaugeVec
	hasContext bool
}

func (g gauge) with(context string, labelValues ...string) prometheus.Gauge {
	if g.hasContext {
		labelValues = append(labelValues, context)
	}
	return g.vector.WithLabelValues(labelValues...)
}

func registryOf(s watch.Snapshot) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	hasContext := len(s.Clusters) > 1
	newGauge := func(name, help string, labels ...string) gauge {
		if hasContext {
			labels = append(labels, "context")
		}
		vector := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
		registry.MustRegister(vector)
		return gauge{vector, hasContext}
	}
	findings := newGauge("hull_release_findings", "Findings, by release and class.", "namespace", "release", "class")
	unready := newGauge("hull_release_unready_objects", "Objects of a release that are not ready.", "namespace", "release")
	trouble := newGauge("hull_release_trouble", "1 if the last run failed or died, or the record cannot be read.", "namespace", "release")
	unmanaged := newGauge("hull_unmanaged_objects", "Objects that no tool applied.", "namespace")
	fresh := newGauge("hull_watch_fresh", "1 while the cluster's findings are kept up, and 0 while they are stale.")

	for _, c := range s.Clusters {
		fresh.with(c.Context).Set(oneIf(isFresh(c)))
	}
	for _, e := range s.Entries {
		for class, count := range e.Found.Summary.ByClass() {
			// A stale cluster reports no zeros, because those would read as "no drift".
			if count > 0 || !s.IsStale(e.Context) {
				findings.with(e.Context, e.Namespace, e.Name, string(class)).Add(float64(count))
			}
		}
		unready.with(e.Context, e.Namespace, e.Name).Add(float64(len(notReady(e.Health))))
		trouble.with(e.Context, e.Namespace, e.Name).Add(oneIf(e.Trouble != ""))
	}
	for _, u := range s.Report.Unmanaged {
		unmanaged.with(u.Context, u.Namespace).Inc()
	}
	return registry
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
