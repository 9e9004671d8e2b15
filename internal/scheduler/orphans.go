package scheduler

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"
	kubewait "k8s.io/apimachinery/pkg/util/wait"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/barepod"
)

// sweepInterval is how often the cache, not the cluster, is searched for orphans.
const sweepInterval = 10 * time.Second

// Records reads jobs. *jobs.Service is one.
type Records interface {
	Get(ctx context.Context, id string) (*jobs.Record, error)
}

// sweepOrphans takes back what no job is left to take back, until ctx ends: the pod of a run, and a Deployment's hold.
func (s *Scheduler) sweepOrphans(ctx context.Context, records Records) {
	kubewait.UntilWithContext(ctx, func(ctx context.Context) {
		for _, pod := range s.cluster.Cache.RunPods() {
			jobID, installation := pod.Object.Annotations[judge.AnnotationJob], pod.Object.Annotations[judge.AnnotationInstallation]
			if pod.Object.DeletionTimestamp == nil && installation == s.cluster.Installation && isOver(ctx, records, jobID, pod.Namespace) {
				barepod.RemoveOrphan(ctx, s.cluster, s.logOf(jobID, pod.Namespace), pod.Namespace, jobID, snapshot.PodRef{Name: pod.Name, UID: pod.UID})
			}
		}
		for _, d := range s.cluster.Cache.PacedDeployments() {
			note := s.cluster.FindPaceNote(ctx, d)
			if note != nil && !d.Deleting && note.Installation == s.cluster.Installation && isOver(ctx, records, note.Job, d.Namespace) {
				tookBack, err := s.cluster.ResetOrphanedPace(ctx, d, note)
				s.logOf(note.Job, d.Namespace).Warn("resetting the pace of a Deployment whose job has finished or whose record is gone",
					zap.String("deployment", d.Name), zap.Bool("template_taken_back", tookBack), zap.Error(err))
			}
		}
	}, sweepInterval)
}

// isOver reports whether a job of a namespace has finished, or its record is gone.
func isOver(ctx context.Context, records Records, jobID, namespace string) bool {
	record, err := records.Get(ctx, jobID)
	if err != nil {
		return errors.Is(err, jobs.ErrNotFound)
	}
	return record.Status.Finished() && record.Namespace == namespace
}

func (s *Scheduler) logOf(jobID, namespace string) *zap.Logger {
	return s.log.With(zap.String("job_id", jobID), zap.String("namespace", namespace))
}
