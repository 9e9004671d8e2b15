package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/assess"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/phrase"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

// wait watches pods that someone else changes. It writes nothing but its own record.
type wait struct {
	job      *jobs.Job
	recorder *recorder
	waiter   *waiter
	request  spec.Wait
}

func newWait(t *parts, request spec.Wait) operation {
	return &wait{job: t.job, recorder: t.recorder, waiter: t.waiter, request: request}
}

func (w *wait) run(ctx context.Context) error {
	selector := watch.Selector{Namespace: w.request.Namespace, Labels: w.request.Labels, Workloads: !w.request.Terminated}
	if w.job.Record().Deadline.IsZero() {
		w.startDeadline(selector)
	}
	target, desired := w.waiter.open(selector, w.request.Patience), int(w.request.Desired)
	if w.request.Terminated {
		goal := assess.FewLeft(desired, assess.StuckPods(w.request.IgnoreStuck))
		if w.request.Patience.Timeout == 0 {
			goal = assess.WithinGracePeriods(goal)
		}
		_, err := w.waiter.forVerdict(ctx, target, goal)
		return err
	}
	target.source.siblingsOf = selector.Labels
	result, err := w.waiter.forVerdict(ctx, target, assess.EnoughReady(desired), logReadyCount(w.job))
	if diagnose.HasReason(err, diagnose.NonZeroExit) {
		setExitCode(w.job, result.Cause.ExitCode)
	}
	return err
}

func (w *wait) startDeadline(selector watch.Selector) {
	which := cmp.Or(labels.Set(w.request.Labels).String(), w.request.Namespace)
	budget := assess.Budget{Timeout: seconds(w.request.Patience.Timeout)}
	if !w.request.Terminated {
		w.recorder.startDeadline("at least "+podsToBeReady(w.request.Desired, which), budget)
		return
	}
	if budget.Timeout == 0 {
		grace := longestGracePeriod(w.waiter.cachedPods(selector))
		budget.Timeout, w.recorder.state.Allowance = grace+diagnose.StuckAfter, int64(grace/time.Second)
	}
	w.recorder.startDeadline(fmt.Sprintf("at most %s of %s to be left", phrase.Pods(w.request.Desired), which), budget)
}

func (w *wait) cleanUp(context.Context) error { return nil }

func (w *wait) changes() string { return "" }

func (w *wait) summary(record *jobs.Record) string {
	if w.request.Terminated {
		return removalSummary(record)
	}
	return readySummary(record)
}
