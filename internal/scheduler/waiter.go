package scheduler

import (
	"context"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/scheduler/assess"
	"github.com/podsvc/podsvc/internal/scheduler/await"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// supersededCleanUp is how long a job may still clean up once another is waiting to replace its pods.
const supersededCleanUp = 5 * time.Second

// waiter joins package await to a job: to its deadline, its cancel and its record.
type waiter struct {
	cache    *watch.Cache
	client   kubernetes.Interface
	writer   workload.Writer
	recorder *recorder
}

// target is an open view of the objects that a wait looks at, with the wait's options. The wait
// that it is given to closes it. It is on the heap because thousands of jobs may be asleep, and
// the runtime halves a goroutine's stack only while less than a quarter of it is in use.
type target struct {
	source  source
	options await.Options
}

// open returns the target of the objects that a selector picks.
func (w *waiter) open(selector watch.Selector, patience spec.Patience) *target {
	read := func(ctx context.Context, read func(context.Context) error) error {
		return w.writer.Read(ctx, patience, read)
	}
	return &target{
		source:  source{view: w.cache.Open(selector), cache: w.cache, link: w.recorder.link, client: w.client, selector: selector, read: read},
		options: await.Options{Policy: diagnose.Policy{Patience: patience}},
	}
}

// openRollout returns the target of a process type's rollout. written is the write's answer, or nil on resuming.
func (w *waiter) openRollout(appType string, patience spec.Patience, rollout *assess.Rollout, written *appsv1.Deployment) *target {
	t := w.open(watch.ProcessType(w.recorder.job.Record().Namespace, appType), patience)
	t.options.Policy.MinReady = rollout.MinReadyTime()
	if written != nil {
		t.source.view.WroteDeployment(written)
	}
	return t
}

// openPod returns the target of a request's one pod. written is the write's answer, or nil on resuming.
func (w *waiter) openPod(request spec.Workload, name string, written *corev1.Pod) *target {
	t := w.open(watch.Selector{Namespace: request.Namespace, Pod: name}, request.Patience)
	t.source.siblingsOf = watch.ProcessType(request.Namespace, request.AppType).Labels
	if written != nil {
		t.source.view.WrotePod(written)
	}
	return t
}

// cachedPods returns the pods that a selector picks, as the cache has them now.
func (w *waiter) cachedPods(selector watch.Selector) []*snapshot.Pod {
	return w.cache.Pods(selector.Namespace, labels.SelectorFromSet(selector.Labels))
}

// cachedVersions returns the version of each of an app's process types, as the cache has them now.
func (w *waiter) cachedVersions(namespace string) map[string]string {
	return w.cache.Snapshot(watch.ProcessType(namespace, "")).Versions()
}

// forVerdict waits for the goal that decides the job. The wait has the job's deadline, ends
// on a cancel, and keeps the job's progress current. Its failure comes with evidence.
func (w *waiter) forVerdict(ctx context.Context, t *target, goal assess.Goal, reporters ...await.Reporter) (*assess.Result, error) {
	defer t.source.view.Close()
	job, options := w.recorder.job, &t.options
	w.begin(t, job.Record().StartedAt)
	options.Deadline, options.Stop = w.recorder.waitDeadline(), job.Canceled()
	recordProgress := func(look *await.Look) { w.recorder.recordProgress(look, options.Policy.Patience) }
	options.Reporters = slices.Concat(
		[]await.Reporter{logPodStates(job), logDeadlineChanges(job), w.recorder.recordDeadline, w.recorder.recordExits},
		reporters, []await.Reporter{recordProgress})

	result, err := await.Until(ctx, goal, &t.source, options)
	return result, w.explain(ctx, t, result, err)
}

// explain adds evidence to a wait's failure, or replaces it if the whole namespace has gone.
func (w *waiter) explain(ctx context.Context, t *target, result *assess.Result, err error) error {
	failure, judged := errors.AsType[*await.Failure](err)
	timedOutWithNoPod := judged && failure.Pod == "" && failure.Cause.Reason == diagnose.TimedOut
	lostDeployment, refusedRead := judged && result.Uncounted, !judged && failureOf(err) != nil
	if timedOutWithNoPod || lostDeployment || refusedRead {
		if cause := w.writer.CheckNamespace(ctx); cause != nil {
			return cause
		}
	}
	if judged {
		failure.AddEvidence(ctx, &t.source)
	}
	return err
}

// forCleanUp waits for a goal after the verdict, until the deadline of recorder.startCleanUp.
// The job's stage and progress stay as they were at the verdict.
func (w *waiter) forCleanUp(ctx context.Context, t *target, goal assess.Goal, reporters ...await.Reporter) error {
	defer t.source.view.Close()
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
	t.options.Policy.Began, t.source.accepted = began, w.recorder.job.Record().CreatedAt
	t.source.recovered = func() time.Time { return w.recorder.RecoveredSince(began) }
}
