package task

import (
	"context"
	"time"

	"go.uber.org/zap"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/observe"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// Target is an open view of the objects that a wait looks at, with the wait's options. The wait
// that it is given to closes it. It is on the heap because thousands of jobs may be asleep, and
// the runtime halves a goroutine's stack only while less than a quarter of it is in use.
type Target struct {
	Source  observe.Source
	options await.Options
	inFull  bool
}

// Open returns the target of the objects that a selector picks.
func (t *Task) Open(selector observe.Selector, limits judge.WaitLimits) *Target {
	return &Target{Source: observe.Source{View: t.Cluster.Cache.Open(selector), Reads: jobReads{t.Writer, limits}}}
}

// OpenRollout returns the target of a Deployment's rollout. written is the write's answer, or nil on resuming.
func (t *Task) OpenRollout(ctx context.Context, deployment *workload.Deployment, written *appsv1.Deployment) *Target {
	target := t.Open(appcache.ProcessType(t.Namespace, deployment.AppType), deployment.Limits)
	target.options.WakeReplicaSet = func() {
		t.Logf(jobs.Info, "there may be room now, so Kubernetes is asked to try again to create the pods")
		if err := deployment.WakeReplicaSet(ctx); err != nil && ctx.Err() == nil {
			t.Job().Logger().Warn("cannot wake a ReplicaSet", zap.Error(err))
		}
	}
	if written != nil {
		target.Source.WroteDeployment(written)
	}
	return target
}

// ReadMetricsBy gives the wait what reads the operator's metrics of some pods.
func (t *Target) ReadMetricsBy(read func(ctx context.Context, pods []string) []judge.Reading) {
	t.options.ReadMetrics = read
}

// GiveUpAt gives a wait by Task.WatchUntil a deadline.
func (t *Target) GiveUpAt(deadline time.Time) { t.options.Deadline.At = deadline }

// AwaitInFull keeps a later job that is waiting from cutting a wait by Task.AwaitCleanUp short.
func (t *Target) AwaitInFull() *Target {
	t.inFull = true
	return t
}

// OpenPod returns the target of one pod. written is the write's answer, or nil on resuming.
func (t *Task) OpenPod(pod *workload.Pod, written *corev1.Pod) *Target {
	target := t.Open(observe.Selector{Namespace: t.Namespace, Pod: pod.Name}, pod.Request().WaitLimits)
	target.Source.Siblings = t.Cluster.Cache.Siblings(appcache.ProcessType(t.Namespace, pod.Request().AppType))
	if written != nil {
		target.Source.WrotePod(written)
	}
	return target
}

// jobReads makes a wait's live reads as the job makes its writes. It implements observe.Reads.
type jobReads struct {
	writer workload.Writer
	limits judge.WaitLimits
}

func (r jobReads) Repeat(ctx context.Context, read func(context.Context) error) error {
	return r.writer.Read(ctx, r.limits, read)
}

func (jobReads) Miss(_ context.Context, _ observe.Evidence, _ string, err error) error {
	return judge.IgnoreFailure(err)
}
