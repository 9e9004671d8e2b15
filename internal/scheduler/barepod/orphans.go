package barepod

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// sweepInterval is how often the cache, not the cluster, is searched for orphans.
const sweepInterval = 10 * time.Second

// Records reads jobs. *jobs.Service is one.
type Records interface {
	Get(ctx context.Context, id string) (*jobs.Record, error)
}

// SweepOrphans removes the pods of runs for which no job is left to do it, until ctx ends.
func SweepOrphans(ctx context.Context, cluster *workload.Cluster, records Records, log *zap.Logger) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		for _, pod := range cluster.Cache.RunPods() {
			if isOrphan(ctx, pod, cluster.Installation, records) {
				jobID := pod.Object.Annotations[judge.AnnotationJob]
				jobLog := log.With(zap.String("job_id", jobID), zap.String("namespace", pod.Namespace))
				removeOrphan(ctx, cluster, jobLog, pod.Namespace, jobID, snapshot.PodRef{Name: pod.Name, UID: pod.UID})
			}
		}
	}, sweepInterval)
}

// isOrphan reports whether a run's pod is this installation's, and its job has finished or its record is gone.
func isOrphan(ctx context.Context, pod *snapshot.Pod, installation string, records Records) bool {
	if pod.Object.DeletionTimestamp != nil || pod.Object.Annotations[judge.AnnotationInstallation] != installation {
		return false
	}
	record, err := records.Get(ctx, pod.Object.Annotations[judge.AnnotationJob])
	if err != nil {
		return errors.Is(err, jobs.ErrNotFound)
	}
	return record.Status.Finished() && record.Namespace == pod.Namespace
}

func removeOrphan(ctx context.Context, cluster *workload.Cluster, log *zap.Logger, namespace, jobID string, pod snapshot.PodRef) {
	err := cluster.DeleteRun(ctx, namespace, jobID, pod)
	log.Warn("removing the pod of a run whose job has finished or whose record is gone", zap.String("pod", pod.Name), zap.Error(err))
}
