package status

import (
	"context"
	"time"

	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/kinds"
)

// lateAfter is how long Kubernetes may take to start a run that is due.
const lateAfter = time.Minute

// Schedule is when a process runs. LastRun and NextRun are zero for never.
type Schedule struct {
	Cron, TimeZone   string
	LastRun, NextRun time.Time
}

// scheduled judges a process that has a schedule, by its last run.
func (r *Reader) scheduled(ctx context.Context, s *appcache.Schedule, evidence await.Evidence) Process {
	namespace := s.Metadata().Namespace
	objects := r.cache.Snapshot(appcache.ProcessType(namespace, s.AppType))
	process := Process{
		AppType: s.AppType, Version: s.Version, Image: s.Image, JobID: r.changeOf(namespace, s.AppType).JobID,
		Schedule: &Schedule{Cron: s.Cron, TimeZone: s.TimeZone, LastRun: s.LastRun},
		Verdict:  await.Once(ctx, assess.HealthyNow(s.Workload, assess.JobWait{}), objects, evidence),
		again: func(ctx context.Context, evidence await.Evidence) (Process, bool) {
			return r.scheduled(ctx, s, evidence), true
		},
	}
	if !s.Suspended {
		process.Schedule.NextRun = kinds.NextRun(s.Cron, s.TimeZone, time.Now())
	}
	// Only an event says why a run was not started. The list of apps and the metrics read none, but must not call it healthy.
	if since := s.OverdueSince(objects); process.Problem == nil && !since.IsZero() && time.Since(since) > lateAfter {
		process.Health, process.Problem = assess.Degraded, &judge.Failure{
			Reason: judge.TimedOut, Message: "Kubernetes has not started the run that has been due since " + since.UTC().Format(time.RFC3339),
			Hint: "Look at the events of the CronJob " + s.Metadata().Name + ", and at whether the cluster's controller manager is running.",
		}
	}
	return process
}
