package main

import (
	"context"

	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/metrics"
	"github.com/podsvc/podsvc/internal/status"
)

// reportProcesses adds the apps' health to the metrics. Only the leader reports any process, so that the replicas' series can be added up.
func (r *replica) reportProcesses(statuses *status.Reader, serves func(namespace string) bool) {
	census := func() status.Census {
		if !r.jobs.Leading() {
			return status.Census{}
		}
		return statuses.Census(context.Background(), serves)
	}
	r.metrics.CountProcesses(func() map[string]int { return countsOf(census()) })
	if r.options.metricsByApp {
		r.metrics.NameUnwell(func() []metrics.Unwell { return unwellOf(census()) })
	}
}

func countsOf(census status.Census) map[string]int {
	counts := map[string]int{}
	for _, health := range assess.Healths() {
		counts[string(health)] = census.Counts[health]
	}
	return counts
}

func unwellOf(census status.Census) (unwell []metrics.Unwell) {
	for namespace, processes := range census.Unwell {
		for _, p := range processes {
			unwell = append(unwell, metrics.Unwell{Namespace: namespace, AppType: p.AppType, Health: string(p.Health), Reason: p.Problem.Reason})
		}
	}
	return unwell
}
