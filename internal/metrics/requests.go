package metrics

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type requestMetrics struct {
	served   *prometheus.CounterVec
	duration *prometheus.HistogramVec
	kube     *prometheus.CounterVec
}

func newRequestMetrics(factory promauto.Factory) requestMetrics {
	m := requestMetrics{
		served: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "podsvc_http_requests_total",
			Help: "Requests that podsvc answered. Code 499 means that the caller left first.",
		}, []string{"route", "method", "code"}),
		duration: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "podsvc_http_request_duration_seconds",
			Help:    "Time to answer a request, including a wait or a stream that the caller asked for.",
			Buckets: []float64{0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 30, 300},
		}, []string{"route", "method"}),
		kube: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "podsvc_kube_requests_total",
			Help: `Requests to the Kubernetes API server. Code "error" means that no answer came.`,
		}, []string{"method", "code"}),
	}
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		for _, code := range []string{"200", "403", "429", "500", "503", "error"} {
			m.kube.WithLabelValues(method, code)
		}
	}
	return m
}

// Route creates the series of a route, with a counter at zero for each of codes.
func (m *Metrics) Route(route, method string, codes ...int) {
	m.requests.duration.WithLabelValues(route, method)
	for _, code := range codes {
		m.requests.served.WithLabelValues(route, method, strconv.Itoa(code))
	}
}

// HTTPRequest counts and times an answered request. route must be a pattern,
// never the path that the caller sent.
func (m *Metrics) HTTPRequest(route, method string, code int, took time.Duration) {
	method = methodLabel(method)
	m.requests.served.WithLabelValues(route, method, strconv.Itoa(code)).Inc()
	m.requests.duration.WithLabelValues(route, method).Observe(took.Seconds())
}

// KubeRequest counts a request to the API server. code is its status code, or
// "error" when no answer came.
func (m *Metrics) KubeRequest(method, code string) {
	m.requests.kube.WithLabelValues(methodLabel(method), code).Inc()
}

// methodLabel maps unknown methods to OTHER. A caller can send any word as the
// method, and each would otherwise make a new series.
func methodLabel(method string) string {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut,
		http.MethodPatch, http.MethodDelete, http.MethodOptions:
		return method
	default:
		return "OTHER"
	}
}
