package scheduler

import (
	"context"
	"time"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/observe"
	"github.com/podsvc/podsvc/internal/phrase"
)

// watched is one process type of a watch: what was asked for, and what was written.
type watched struct {
	request spec.Workload
	rollout assess.Rollout
}

// watch waits until the pods of the process types have all stayed up and ready for a window.
func (w *waiter) watch(ctx context.Context, types []watched, window assess.Window) (*assess.Result, error) {
	first := types[0].request
	selector, limits, longest := observe.ProcessType(first.Namespace, first.AppType), first.WaitLimits, window.Length
	if len(types) > 1 {
		selector = observe.ProcessType(first.Namespace, "")
	}
	rollouts, byType := make([]assess.Rollout, len(types)), map[string]judge.WaitLimits{}
	for i, each := range types {
		rollouts[i], byType[each.request.AppType] = each.rollout, each.request.WaitLimits
		limits.Timeout = max(limits.Timeout, each.request.WaitLimits.Timeout)
		longest = max(longest, seconds(each.rollout.NewLiveness))
		if window.OutlastsLiveness {
			longest = max(longest, diagnose.LivenessTime(each.request.Probes.Liveness))
		}
	}
	if !w.recorder.state.Watching {
		w.recorder.startWatching(window, longest, seconds(limits.Timeout)+assess.WatchWindows*longest)
	}
	target := w.open(selector, limits)
	target.options.Policy.LimitsByType = byType
	return w.forVerdict(ctx, target, assess.Quiet(rollouts, window))
}

// guard watches a process type until stop is closed, and returns retry.ErrStopped unless the type fails first.
func (w *waiter) guard(ctx context.Context, one watched, stop <-chan struct{}) error {
	job, limits := w.recorder.job, one.request.WaitLimits
	t := w.open(observe.ProcessType(one.request.Namespace, one.request.AppType), limits)
	defer t.source.Close()
	w.begin(t, job.Record().StartedAt)
	// The deadlines of what the type waits for bound this wait.
	t.options.Stop, t.options.Deadline.At = stop, time.Now().AddDate(1, 0, 0)
	t.options.Reporters = []await.Reporter{func(look *await.Look) { w.recorder.recordProgress(look, limits) }}
	result, err := await.Until(ctx, assess.StaysUp(one.rollout), &t.source, &t.options)
	return w.explain(ctx, t, result, err)
}

// startWatching gives a watch its deadline. longest is the window as a liveness probe may lengthen it.
func (r *recorder) startWatching(window assess.Window, longest, timeout time.Duration) {
	r.state.Watching, r.state.Allowance = true, 0
	r.job.SetDeadline(time.Now().Add(timeout))
	if window.Length > 0 {
		r.job.Logf(jobs.Info, "waiting up to %s for all new pods to stay up and ready for %s", phrase.Seconds(timeout), phrase.Seconds(window.Length))
	}
	switch {
	case longest <= window.Length:
	case window.OutlastsLiveness:
		r.job.Logf(jobs.Info, "and until each has had the %s that its liveness probe can take to fail", phrase.Seconds(longest))
	default:
		r.job.Logf(jobs.Info, "a liveness probe is new or changed, so the job waits until it has been tried on each new pod")
	}
	r.SaveSoon()
}
