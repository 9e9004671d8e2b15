package metrics

import "github.com/prometheus/client_golang/prometheus"

// CountProcesses has each scrape call count, for podsvc_processes. It must return every kind of health, even at zero.
func (m *Metrics) CountProcesses(count func() map[string]int) {
	desc := prometheus.NewDesc("podsvc_processes", "The apps' process types, by their health. Only the leader counts them.", []string{"health"}, nil)
	m.registry.MustRegister(prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
		for health, count := range count() {
			metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(count), health)
		}
	}))
}

// Unwell is a process type that has a problem.
type Unwell struct{ Namespace, AppType, Health, Reason string }

// NameUnwell has each scrape call list, for podsvc_process_unwell.
func (m *Metrics) NameUnwell(list func() []Unwell) {
	// Prometheus gives the label "namespace" to the namespace of podsvc itself.
	desc := prometheus.NewDesc("podsvc_process_unwell", "1 for each process type that is degraded or down. Only the leader names them.",
		[]string{"app_namespace", "app_type", "health", "reason"}, nil)
	m.registry.MustRegister(prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
		// Two workloads may have the same labels, and a series that comes twice would fail the whole scrape.
		named := map[Unwell]bool{}
		for _, p := range list() {
			if !named[p] {
				named[p] = true
				metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, 1, p.Namespace, p.AppType, p.Health, p.Reason)
			}
		}
	}))
}
