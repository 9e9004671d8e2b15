// Package metrics counts and times what podsvc does, for Prometheus. But for NameUnwell,
// no label holds a namespace, a name or a raw path, so the number of series is bounded.
package metrics

import (
	"net/http"
	"runtime"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Config names the series that exist from the start, at zero. Without that,
// increase() would miss the first event of each.
type Config struct {
	// Version is podsvc's own, for podsvc_build_info.
	Version string
	// Outcomes maps each kind of job to every reason that it can fail for.
	Outcomes map[string][]string
	// Stages are the stages that a job can pass through.
	Stages []string
	// Steps are the names of the steps that a job can have, up to any colon.
	Steps []string
}

// Metrics holds podsvc's metrics, and Go's own, in a registry of its own. It
// implements jobs.Observer, and is safe for concurrent use.
type Metrics struct {
	registry   *prometheus.Registry
	jobs       jobMetrics
	requests   requestMetrics
	unanswered prometheus.Counter
}

// New returns metrics in which nothing has been counted yet.
func New(cfg Config) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	factory := promauto.With(registry)
	factory.NewGauge(prometheus.GaugeOpts{
		Name:        "podsvc_build_info",
		Help:        "Always 1. The labels name the version of podsvc, and of Go.",
		ConstLabels: prometheus.Labels{"version": cfg.Version, "go_version": runtime.Version()},
	}).Set(1)
	return &Metrics{
		registry: registry,
		jobs:     newJobMetrics(factory, cfg),
		requests: newRequestMetrics(factory),
		unanswered: factory.NewCounter(prometheus.CounterOpts{
			Name: "podsvc_canary_queries_unanswered_total",
			Help: "Queries of --canary-metrics that Prometheus did not answer, or refused.",
		}),
	}
}

// QueryUnanswered counts a query about a canary that has got no answer to go by.
func (m *Metrics) QueryUnanswered() { m.unanswered.Inc() }

// Handler serves the metrics to a scraper.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}
