package scheduler

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/scheduler/manifest"
)

const (
	// eventsHeadStart is how long jobs wait for the events to be listed. They can do
	// without, but a resumed job would first drop its cause, and then store it again.
	eventsHeadStart = 3 * time.Second
	// sweepInterval is how often the cache, not the cluster, is searched for stray pods.
	sweepInterval = 10 * time.Second
)

// Lead does the scheduler's part of a term: it follows events and removes stray
// pods while runJobs runs. It returns when ctx has ended and all have stopped.
func (s *Scheduler) Lead(ctx context.Context, ledger Ledger, runJobs func(context.Context)) {
	var duties sync.WaitGroup
	listed := make(chan struct{})
	duties.Go(func() { s.cache.FollowEvents(ctx, func() { close(listed) }) })
	duties.Go(func() {
		for ctx.Err() == nil {
			s.sweep(ctx, ledger)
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
func (s *Scheduler) sweep(ctx context.Context, ledger Ledger) {
	for _, pod := range s.cache.Gated() {
		id := pod.Object.Annotations[manifest.AnnotationJob]
		if !gated(pod.Object) || pod.Object.DeletionTimestamp != nil {
			continue
		}
		if record, err := ledger.Get(ctx, id); err != nil || !record.Status.Finished() || record.Namespace != pod.Namespace {
			continue
		}
		deleteCtx, cancel := context.WithTimeout(ctx, stepTimeout)
		err := gone(s.client.CoreV1().Pods(pod.Namespace).Delete(deleteCtx, pod.Name, deletionOf(pod.UID)))
		cancel()
		s.log.Info("removing the gated pod of a finished job",
			zap.String("job_id", id), zap.String("namespace", pod.Namespace), zap.String("pod", pod.Name), zap.Error(err))
	}
}

func gated(pod *corev1.Pod) bool {
	return slices.Contains(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: runGate})
}
