// Package canarymetrics reads the operator's file of metrics for canaries, and asks Prometheus for their values.
//
// It takes one reading at a time. When to ask, and what a run of readings means, is for the judge.
package canarymetrics

import (
	"context"
	"slices"
	"sync"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge"
)

// Metrics is the content of the operator's file. A nil *Metrics has no metric. It is safe for concurrent use.
type Metrics struct {
	// OnUnanswered, if it is set before the first query, is told of each that gets no answer to go by.
	// The cause is for the operator alone: it may quote the query and Prometheus's address, though not its password.
	OnUnanswered func(metric string, cause error)

	prometheus prometheus
	metrics    []metric
}

type metric struct {
	name   string
	query  query
	limits limits
	// types is nil for those that take traffic.
	types []string
}

func (m metric) isFor(process spec.Workload) bool {
	if m.types == nil {
		return process.TakesTraffic()
	}
	return slices.Contains(m.types, process.AppType)
}

// For returns a function that takes one reading of each of a process's metrics, for the pods with those names.
// It makes the queries at once, and keeps the file's order. For returns nil if no metric is for the process.
func (m *Metrics) For(process spec.Workload) func(ctx context.Context, pods []string) []judge.Reading {
	if m == nil {
		return nil
	}
	chosen := slices.DeleteFunc(slices.Clone(m.metrics), func(each metric) bool { return !each.isFor(process) })
	if len(chosen) == 0 {
		return nil
	}
	return func(ctx context.Context, pods []string) []judge.Reading {
		canary := subject{namespace: process.Namespace, appType: process.AppType, pods: pods}
		readings := make([]judge.Reading, len(chosen))
		var queries sync.WaitGroup
		for i, each := range chosen {
			queries.Go(func() { readings[i] = m.read(ctx, each, canary) })
		}
		queries.Wait()
		return readings
	}
}

func (m *Metrics) read(ctx context.Context, metric metric, canary subject) judge.Reading {
	reading := judge.Reading{Metric: metric.name}
	values, err := m.prometheus.ask(ctx, metric.query.about(canary))
	if err != nil {
		// A job that has stopped asking says nothing about Prometheus.
		if m.OnUnanswered != nil && ctx.Err() == nil {
			m.OnUnanswered(metric.name, err)
		}
		reading.Unanswered = forTenants(err)
		return reading
	}
	reading.Value, reading.Breach = metric.limits.worstOf(values)
	return reading
}
