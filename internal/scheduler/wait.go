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
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/observe"
	"github.com/podsvc/podsvc/internal/phrase"
	"github.com/podsvc/podsvc/internal/scheduler/task"
)

// wait watches pods that someone else changes. It writes nothing but its own record.
type wait struct {
	task    *task.Task
	request spec.Wait
	state   task.Timing
}

func newWait(t *task.Task, request spec.Wait) (task.Operation, error) {
	w := &wait{task: t, request: request}
	return w, t.Load(&w.state)
}

func (w *wait) Run(ctx context.Context) error {
	target, goal, reporters := w.prepare()
	result, err := w.task.AwaitVerdict(ctx, target, goal, reporters...)
	if judge.HasReason(err, judge.NonZeroExit) {
		w.task.SetExitCode(result.Cause.ExitCode)
	}
	return err
}

// prepare stands apart so that its variables are off the stack while the job sleeps; task.Target says why.
func (w *wait) prepare() (*task.Target, assess.Goal, []await.Reporter) {
	selector := observe.Selector{Namespace: w.request.Namespace, Labels: w.request.Labels, Workloads: !w.request.Terminated}
	if w.task.Work().Deadline.IsZero() {
		w.startDeadline(selector)
	}
	target, desired := w.task.Open(selector, w.request.WaitLimits), int(w.request.Desired)
	if w.request.Terminated {
		goal := assess.FewLeft(desired, assess.StuckPods(w.request.IgnoreStuck))
		if w.request.WaitLimits.Timeout == 0 {
			goal = assess.WithinGracePeriods(goal)
		}
		return target, goal, nil
	}
	if selector.Labels != nil {
		target.Source.Siblings = w.task.Cluster.Cache.Siblings(selector)
	}
	return target, assess.EnoughReady(desired, w.request.WaitLimits), []await.Reporter{w.task.LogReadyCount}
}

func (w *wait) startDeadline(selector observe.Selector) {
	which := cmp.Or(labels.Set(w.request.Labels).String(), w.request.Namespace)
	budget := assess.TimeBudget{Timeout: task.Seconds(w.request.WaitLimits.Timeout)}
	if !w.request.Terminated {
		w.task.StartDeadline("at least "+task.PodsToBeReady(w.request.Desired, which), budget)
		return
	}
	if budget.Timeout == 0 {
		grace := longestGracePeriod(w.task.CachedPods(selector))
		budget.Timeout, w.state.Allowance = grace+diagnose.StuckAfter, int64(grace/time.Second)
	}
	w.task.StartDeadline(fmt.Sprintf("at most %s of %s to be left", phrase.Pods(w.request.Desired), which), budget)
}

func (w *wait) CleanUp(context.Context) error { return nil }

func (w *wait) Changes() string { return "" }

func (w *wait) Summary(work jobs.Work) string {
	if w.request.Terminated {
		return removalSummary(work)
	}
	return task.ReadySummary(work)
}
