package metrics

import "github.com/prometheus/client_golang/prometheus"

// CountProcesses has each scrape call count, for podsvc_processes. It must return every kind of health, even at zero.
func (m *Metrics) CountProcesses(count func() map[string]int) {
	m.registry.MustRegister(processCollector{
		desc:  prometheus.NewDesc("podsvc_processes", "The apps' process types, by their health. Only the leader counts them.", []string{"health"}, nil),
		count: count,
	})
}

type processCollector struct {
	desc  *prometheus.Desc
	count func() map[string]int
}

func (c processCollector) Describe(descs chan<- *prometheus.Desc) { descs <- c.desc }

func (c processCollector) Collect(metrics chan<- prometheus.Metric) {
	for health, count := range c.count() {
		metrics <- prometheus.MustNewConstMetric(c.desc, prometheus.GaugeValue, float64(count), health)
	}
}
