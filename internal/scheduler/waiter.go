package scheduler

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podsvc/podsvc/internal/scheduler/assess"
	"github.com/podsvc/podsvc/internal/scheduler/await"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/inspect"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

// supersededCleanUp is how long a job may still clean up once another is waiting to replace its pods.
const supersededCleanUp = 5 * time.Second

// waiter joins package await to a job: to its deadline, its cancel and its record.
type waiter struct {
	cache     *watch.Cache
	inspector *inspect.Inspector
	journal   *journal
}

// target is the pods that a wait looks at, and how strictly it judges them.
type target struct {
	source   *source
	patience spec.Patience
	minReady time.Duration
}

// selected returns the target of the objects that a selector picks. The wait on it closes it.
func (w waiter) selected(selector watch.Selector, patience spec.Patience) target {
	return target{source: &source{view: w.cache.Open(selector), cache: w.cache, inspector: w.inspector, selector: selector}, patience: patience}
}

// rollout returns the target of a process type's rollout. written is the write's answer, or nil on resuming.
func (w waiter) rollout(appType string, patience spec.Patience, rollout *assess.Rollout, written *appsv1.Deployment) target {
	t := w.selected(watch.ProcessType(w.journal.job.Record().Namespace, appType), patience)
	if t.minReady = rollout.MinReadyTime(); written != nil {
		t.source.view.WroteDeployment(written)
	}
	return t
}

// pod returns the target of a request's one pod. written is the write's answer, or nil on resuming.
func (w waiter) pod(request spec.Workload, name string, written *corev1.Pod) target {
	t := w.selected(watch.Selector{Namespace: request.Namespace, Pod: name}, request.Patience)
	if t.source.siblings = labels.SelectorFromSet(watch.ProcessType(request.Namespace, request.AppType).Labels); written != nil {
		t.source.view.WrotePod(written)
	}
	return t
}

// cachedPods returns the pods that a selector picks, as the cache has them now.
func (w waiter) cachedPods(selector watch.Selector) []*snapshot.Pod {
	return w.cache.Pods(selector.Namespace, labels.SelectorFromSet(selector.Labels))
}

// forVerdict waits for the goal that decides the job. The wait has the job's deadline, ends
// on a cancel, and keeps the job's progress current. Its failure comes with evidence.
func (w waiter) forVerdict(ctx context.Context, t target, goal assess.Goal, reporters ...await.Reporter) (*assess.Result, error) {
	defer t.source.view.Close()
	job, patience := w.journal.job, t.patience
	options := w.options(t, job.Record().StartedAt)
	options.Deadline, options.Stop = w.journal.deadline(), job.Canceled()
	options.Reporters = append([]await.Reporter{w.journal.recordDeadline, logPodStates(job)}, reporters...)
	options.Reporters = append(options.Reporters, func(look *await.Look) { w.journal.recordProgress(look, patience) })

	result, err := await.Until(ctx, goal, t.source, options)
	if failure, ok := errors.AsType[*await.Failure](err); ok {
		failure.AddEvidence(ctx, t.source)
	}
	return result, err
}

// forCleanUp waits for a goal after the verdict, until the deadline of journal.startCleanUp.
// The job's stage and progress stay as they were at the verdict.
func (w waiter) forCleanUp(ctx context.Context, t target, goal assess.Goal, reporters ...await.Reporter) error {
	defer t.source.view.Close()
	options := w.options(t, time.Now())
	options.Deadline, options.Reporters = await.Deadline{At: w.journal.state.CleanUpBy}, reporters
	options.Shorten, options.ShortenTo = w.journal.job.Superseded(), supersededCleanUp
	_, err := await.Until(ctx, goal, t.source, options)
	return err
}

// options starts a wait on a target. Exits and outages from before began do not count.
func (w waiter) options(t target, began time.Time) await.Options {
	journal := w.journal
	t.source.recovered = func() time.Time { return journal.RecoveredSince(began) }
	return await.Options{Policy: diagnose.Policy{Patience: t.patience, MinReady: t.minReady, Began: began}}
}
