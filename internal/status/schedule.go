package status

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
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
	if process.Problem != nil {
		adviseOnEarlierRun(process.Problem, s, objects)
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

// adviseOnEarlierRun replaces the hint for a run of another version, whose cause a release may have mended already.
func adviseOnEarlierRun(problem *judge.Failure, s *appcache.Schedule, objects snapshot.Snapshot) {
	for _, pod := range objects.Pods {
		version, job := pod.Labels[manifest.LabelVersion], objects.Workloads[pod.Owner]
		switch {
		case pod.Name != problem.Pod || version == s.Version || job == nil:
		case pod.Object.Status.Phase == corev1.PodFailed:
			problem.Hint = fmt.Sprintf("That run was of %s. The next is of %s, and this ends once it has succeeded.", version, s.Version)
		default:
			problem.Hint = fmt.Sprintf("That run is of %s, and those of %s wait for it until its run_timeout. To end it now: kubectl delete job -n %s %s", version, s.Version, pod.Namespace, job.Metadata().Name)
		}
	}
}
