package scheduler

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

const (
	// eventsHeadStart is how long jobs wait for the events to be listed. They can do
	// without, but a resumed job would first drop its cause, and then store it again.
	eventsHeadStart = 3 * time.Second
	// sweepInterval is how often the cache, not the cluster, is searched for stray pods.
	sweepInterval = 10 * time.Second
)

// Records reads jobs. *jobs.Service is one.
type Records interface {
	Get(ctx context.Context, id string) (*jobs.Record, error)
}

// Lead does the scheduler's part of leading: it follows events and removes stray
// pods while runJobs runs. It returns when ctx has ended and all have stopped.
func (s *Scheduler) Lead(ctx context.Context, records Records, runJobs func(context.Context)) {
	var duties sync.WaitGroup
	listed := make(chan struct{})
	duties.Go(func() { s.cluster.Cache.FollowEvents(ctx, func() { close(listed) }) })
	duties.Go(func() {
		for ctx.Err() == nil {
			s.sweep(ctx, records)
			select {
			case <-ctx.Done():
			case <-time.After(sweepInterval):
			}
		}
	})
	select {
	case <-listed:
	case <-time.After(eventsHeadStart):
	}
	runJobs(ctx)
	duties.Wait()
}

// sweep removes the gated pods of finished runs, which a leader that was paused
// at the wrong moment can leave. A job that is unknown here may be another
// installation's, so its pod stays.
func (s *Scheduler) sweep(ctx context.Context, records Records) {
	for _, pod := range s.cluster.Cache.Gated() {
		id := pod.Object.Annotations[manifest.AnnotationJob]
		if !workload.Gated(pod.Object) || pod.Object.DeletionTimestamp != nil {
			continue
		}
		if record, err := records.Get(ctx, id); err != nil || !record.Status.Finished() || record.Namespace != pod.Namespace {
			continue
		}
		err := s.cluster.DeletePod(ctx, pod)
		s.log.Info("removing the gated pod of a finished job",
			zap.String("job_id", id), zap.String("namespace", pod.Namespace), zap.String("pod", pod.Name), zap.Error(err))
	}
}
