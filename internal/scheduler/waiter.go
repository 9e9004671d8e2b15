package scheduler

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/observe"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// supersededCleanUp is how long a job may still clean up once another is waiting to replace its pods.
const supersededCleanUp = 5 * time.Second

// waiter joins package await to a job: to its deadline, its cancel and its record.
type waiter struct {
	cache    *observe.Cache
	writer   workload.Writer
	recorder *recorder
}

// target is an open view of the objects that a wait looks at, with the wait's options. The wait
// that it is given to closes it. It is on the heap because thousands of jobs may be asleep, and
// the runtime halves a goroutine's stack only while less than a quarter of it is in use.
type target struct {
	source  observe.Source
	options await.Options
}

// open returns the target of the objects that a selector picks.
func (w *waiter) open(selector observe.Selector, limits judge.WaitLimits) *target {
	return &target{source: observe.Source{View: w.cache.Open(selector), Reads: jobReads{w.writer, limits}}}
}

// openRollout returns the target of a process type's rollout. written is the write's answer, or nil on resuming.
func (w *waiter) openRollout(ctx context.Context, appType string, limits judge.WaitLimits, deployment *workload.Deployment, written *appsv1.Deployment) *target {
	t := w.open(appcache.ProcessType(w.recorder.job.Record().Namespace, appType), limits)
	t.options.WakeReplicaSet = func() {
		job := w.recorder.job
		job.Logf(jobs.Info, "there may be room now, so Kubernetes is asked to try again to create the pods")
		if err := deployment.WakeReplicaSet(ctx); err != nil && ctx.Err() == nil {
			job.Logger().Warn("cannot wake a ReplicaSet", zap.Error(err))
		}
	}
	if written != nil {
		t.source.WroteDeployment(written)
	}
	return t
}

// openPod returns the target of a request's one pod. written is the write's answer, or nil on resuming.
func (w *waiter) openPod(request spec.Workload, name string, written *corev1.Pod) *target {
	t := w.open(observe.Selector{Namespace: request.Namespace, Pod: name}, request.WaitLimits)
	t.source.Siblings = w.cache.Siblings(appcache.ProcessType(request.Namespace, request.AppType))
	if written != nil {
		t.source.WrotePod(written)
	}
	return t
}

// cachedPods returns the pods that a selector picks, as the cache has them now.
func (w *waiter) cachedPods(selector observe.Selector) []*snapshot.Pod {
	return w.cache.Pods(selector.Namespace, labels.SelectorFromSet(selector.Labels))
}

// cachedVersions returns the version of each of an app's process types, as the cache has them now.
func (w *waiter) cachedVersions(namespace string) map[string]string {
	return appcache.Versions(w.cache, namespace)
}

// forVerdict waits for the goal that decides the job. The wait has the job's deadline, ends
// on a cancel, and keeps the job's progress current. Its failure comes with evidence.
func (w *waiter) forVerdict(ctx context.Context, t *target, goal assess.Goal, reporters ...await.Reporter) (*assess.Result, error) {
	defer t.source.Close()
	job, options := w.recorder.job, &t.options
	w.begin(t, job.Record().StartedAt)
	options.Deadline, options.Stop = w.recorder.waitDeadline(), job.Canceled()
	options.Reporters = slices.Concat(
		[]await.Reporter{logPodStates(job), logDeadlineChanges(job), w.recorder.recordDeadline, w.recorder.recordExits},
		reporters, []await.Reporter{w.recorder.recordProgress})

	look, err := await.Until(ctx, goal, &t.source, options)
	return &look.Result, w.explain(ctx, t, look, err)
}

// explain adds evidence to a wait's failure, or replaces it if the whole namespace has gone.
func (w *waiter) explain(ctx context.Context, t *target, look *await.Look, err error) error {
	failure, judged := look.Failure, look.Failure != nil
	timedOutWithNoPod := judged && failure.Pod == "" && failure.Reason == judge.TimedOut
	lostDeployment, refusedRead := judged && look.Uncounted, !judged && judge.FailureOf(err) != nil
	if timedOutWithNoPod || lostDeployment || refusedRead {
		if cause := w.writer.CheckNamespace(ctx); cause != nil {
			return cause
		}
	}
	if judged {
		look.AddEvidence(ctx, &t.source)
	}
	return err
}

// forCleanUp waits for a goal after the verdict, until the deadline of recorder.startCleanUp.
// The job's stage and progress stay as they were at the verdict.
func (w *waiter) forCleanUp(ctx context.Context, t *target, goal assess.Goal, reporters ...await.Reporter) error {
	defer t.source.Close()
	options := &t.options
	w.begin(t, time.Now())
	options.Deadline, options.Reporters = await.Deadline{At: w.recorder.state.CleanUpBy}, append(reporters, logDeadlineChanges(w.recorder.job))
	options.Shorten, options.ShortenTo = w.recorder.job.Superseded(), supersededCleanUp
	options.ShortenWhy = "a later job is waiting to replace these pods"
	_, err := await.Until(ctx, goal, &t.source, options)
	return err
}

// begin sets when a wait has begun. Exits and outages from before that do not count.
func (w *waiter) begin(t *target, began time.Time) {
	t.options.Began = began
	accepted := w.recorder.job.Record().CreatedAt
	t.source.Outages = func() (recovered, ended time.Time) {
		return w.recorder.RecoveredSince(began), w.recorder.link.OutageEnded(accepted)
	}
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
