package controller

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/types"
	runtimemetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	hullv1 "hull.dev/hull/api/v1"
)

// metrics are the controller's own. Their names and labels are a public format.
type metrics struct {
	passes    prometheus.Counter
	durations prometheus.Histogram
	failures  *prometheus.CounterVec
	drift     *prometheus.GaugeVec
}

func newMetrics() *metrics {
	with := promauto.With(runtimemetrics.Registry)
	labels := []string{"namespace", "name"}
	return &metrics{
		passes: with.NewCounter(prometheus.CounterOpts{
			Name: "hull_passes_total",
			Help: "Passes over a HullRelease, idle ones included.",
		}),
		durations: with.NewHistogram(prometheus.HistogramOpts{
			Name:    "hull_pass_duration_seconds",
			Help:    "How long a pass took, waits included.",
			Buckets: prometheus.ExponentialBuckets(0.01, 3, 11),
		}),
		failures: with.NewCounterVec(prometheus.CounterOpts{
			Name: "hull_failures_total",
			Help: "Failed attempts, by HullRelease.",
		}, labels),
		drift: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "hull_drift",
			Help: "Drifted fields and missing objects, by HullRelease.",
		}, labels),
	}
}

func (m *metrics) timePass(start time.Time) {
	m.passes.Inc()
	m.durations.Observe(time.Since(start).Seconds())
}

func (m *metrics) countFailure(o *hullv1.HullRelease) {
	m.failures.WithLabelValues(o.Namespace, o.Name).Inc()
}

func (m *metrics) setDrift(o *hullv1.HullRelease, count int) {
	m.drift.WithLabelValues(o.Namespace, o.Name).Set(float64(count))
}

func (m *metrics) forget(key types.NamespacedName) {
	m.failures.DeleteLabelValues(key.Namespace, key.Name)
	m.drift.DeleteLabelValues(key.Namespace, key.Name)
}
