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
