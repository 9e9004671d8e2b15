package scheduler

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// sweepInterval is how often the cache, not the cluster, is searched for orphans.
const sweepInterval = 10 * time.Second

// Records reads jobs. *jobs.Service is one.
type Records interface {
	Get(ctx context.Context, id string) (*jobs.Record, error)
}

// sweepOrphans removes the pods of runs for which no job is left to do it, until ctx ends.
func (s *Scheduler) sweepOrphans(ctx context.Context, records Records) {
	for ctx.Err() == nil {
		for _, pod := range s.cluster.Cache.RunPods() {
			if s.isOrphan(ctx, pod, records) {
				s.removeOrphan(ctx, pod.Namespace, pod.Object.Annotations[judge.AnnotationJob], snapshot.PodRef{Name: pod.Name, UID: pod.UID})
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(sweepInterval):
		}
	}
}

// isOrphan reports whether a run's pod is this installation's, and its job has finished or its record is gone.
func (s *Scheduler) isOrphan(ctx context.Context, pod *snapshot.Pod, records Records) bool {
	if pod.Object.DeletionTimestamp != nil || pod.Object.Annotations[judge.AnnotationInstallation] != s.cluster.Installation {
		return false
	}
	record, err := records.Get(ctx, pod.Object.Annotations[judge.AnnotationJob])
	if err != nil {
		return errors.Is(err, jobs.ErrNotFound)
	}
	return record.Status.Finished() && record.Namespace == pod.Namespace
}

// removeIfRecordIsGone removes a run's pod at once if that is why ctx has ended. The sweep may come too
// late, since the Lease goes with the state namespace.
func (s *Scheduler) removeIfRecordIsGone(ctx context.Context, record *jobs.Record, pod *snapshot.PodRef) {
	if pod != nil && errors.Is(context.Cause(ctx), jobs.ErrNotFound) {
		s.removeOrphan(context.WithoutCancel(ctx), record.Namespace, record.ID, *pod)
	}
}

func (s *Scheduler) removeOrphan(ctx context.Context, namespace, jobID string, pod snapshot.PodRef) {
	err := s.cluster.DeleteRun(ctx, namespace, jobID, pod)
	s.log.Warn("removing the pod of a run whose job has finished or whose record is gone",
		zap.String("job_id", jobID), zap.String("namespace", namespace), zap.String("pod", pod.Name), zap.Error(err))
}
