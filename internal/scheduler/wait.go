package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/observe"
	"github.com/podsvc/podsvc/internal/phrase"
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
	selector := observe.Selector{Namespace: w.request.Namespace, Labels: w.request.Labels, Workloads: !w.request.Terminated}
	if w.job.Record().Deadline.IsZero() {
		w.startDeadline(selector)
	}
	target, desired := w.waiter.open(selector, w.request.WaitLimits), int(w.request.Desired)
	if w.request.Terminated {
		goal := assess.FewLeft(desired, assess.StuckPods(w.request.IgnoreStuck))
		if w.request.WaitLimits.Timeout == 0 {
			goal = assess.WithinGracePeriods(goal)
		}
		_, err := w.waiter.forVerdict(ctx, target, goal)
		return err
	}
	if selector.Labels != nil {
		target.source.Siblings = w.waiter.cache.Siblings(selector)
	}
	result, err := w.waiter.forVerdict(ctx, target, assess.EnoughReady(desired, w.request.WaitLimits), logReadyCount(w.job))
	if judge.HasReason(err, judge.NonZeroExit) {
		setExitCode(w.job, result.Cause.ExitCode)
	}
	return err
}

func (w *wait) startDeadline(selector observe.Selector) {
	which := cmp.Or(labels.Set(w.request.Labels).String(), w.request.Namespace)
	budget := assess.TimeBudget{Timeout: seconds(w.request.WaitLimits.Timeout)}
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
