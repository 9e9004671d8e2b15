package scheduler

import (
	"context"
	"time"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/assess"
	"github.com/podsvc/podsvc/internal/scheduler/await"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/phrase"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

// watched is one process type of a watch: what was asked for, and what was written.
type watched struct {
	request spec.Workload
	rollout assess.Rollout
}

// watch waits until the pods of the process types have all stayed up and ready for a window.
func (w *waiter) watch(ctx context.Context, types []watched, window assess.Window) (*assess.Result, error) {
	first := types[0].request
	selector, patience, longest := watch.ProcessType(first.Namespace, first.AppType), first.Patience, window.Length
	if len(types) > 1 {
		selector = watch.ProcessType(first.Namespace, "")
	}
	rollouts, byType := make([]assess.Rollout, len(types)), map[string]spec.Patience{}
	for i, each := range types {
		rollouts[i], byType[each.request.AppType] = each.rollout, each.request.Patience
		patience.Timeout = max(patience.Timeout, each.request.Patience.Timeout)
		longest = max(longest, seconds(each.rollout.NewLiveness))
		if window.OutlastsLiveness {
			longest = max(longest, diagnose.LivenessTime(each.request.Probes.Liveness))
		}
	}
	if !w.recorder.state.Watching {
		w.recorder.startWatching(window, longest, seconds(patience.Timeout)+assess.WatchWindows*longest)
	}
	target := w.open(selector, patience)
	target.options.Policy.PatienceByType = byType
	return w.forVerdict(ctx, target, assess.Quiet(rollouts, window))
}

// guard watches a process type until stop is closed, and returns retry.ErrStopped unless the type fails first.
func (w *waiter) guard(ctx context.Context, one watched, stop <-chan struct{}) error {
	job, patience := w.recorder.job, one.request.Patience
	t := w.open(watch.ProcessType(one.request.Namespace, one.request.AppType), patience)
	defer t.source.view.Close()
	w.begin(t, job.Record().StartedAt)
	// The deadlines of what the type waits for bound this wait.
	t.options.Stop, t.options.Deadline.At = stop, time.Now().AddDate(1, 0, 0)
	t.options.Reporters = []await.Reporter{func(look *await.Look) { w.recorder.recordProgress(look, patience) }}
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
