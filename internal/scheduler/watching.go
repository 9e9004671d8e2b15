package scheduler

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/phrase"
)

// watchedOf returns one process type of a watch, from what was asked for and what was written.
func watchedOf(request spec.Workload, rollout *assess.Rollout) assess.Watched {
	return assess.Watched{
		AppType: request.AppType, Rollout: *rollout, Limits: request.WaitLimits, LivenessProbes: []*corev1.Probe{request.Probes.Liveness},
	}
}

// watch waits until the pods of the process types have all stayed up and ready for a window.
func (w *waiter) watch(ctx context.Context, window assess.Window, types ...assess.Watched) error {
	watch, namespace := assess.Watch{Window: window, Rollouts: types}, w.recorder.job.Record().Namespace
	selector := appcache.ProcessType(namespace, types[0].AppType)
	if len(types) > 1 {
		selector = appcache.ProcessType(namespace, "")
	}
	if !w.recorder.state.Watching {
		w.recorder.startWatching(watch)
	}
	_, err := w.forVerdict(ctx, w.open(selector, watch.Limits()), assess.StayUp(watch))
	return err
}

// guard watches a process type until stop is closed, and returns retry.ErrStopped unless the type fails first.
func (w *waiter) guard(ctx context.Context, one assess.Watched, stop <-chan struct{}) error {
	job := w.recorder.job
	t := w.open(appcache.ProcessType(job.Record().Namespace, one.AppType), one.Limits)
	defer t.source.Close()
	w.begin(t, job.Record().StartedAt)
	// The deadlines of what the type waits for bound this wait.
	t.options.Stop, t.options.Deadline.At = stop, time.Now().AddDate(1, 0, 0)
	t.options.Reporters = []await.Reporter{w.recorder.recordProgress}
	result, err := await.Until(ctx, assess.WatchUntilStopped(one), &t.source, &t.options)
	return w.explain(ctx, t, result, err)
}

// startWatching gives a watch its deadline.
func (r *recorder) startWatching(watch assess.Watch) {
	allowed := watch.TimeAllowed(seconds(watch.Limits().Timeout))
	r.state.Watching, r.state.Allowance = true, 0
	r.job.SetDeadline(time.Now().Add(allowed))
	for _, line := range watch.Announce("waiting up to " + phrase.Seconds(allowed) + " for all new pods") {
		r.job.Logf(jobs.Info, "%s", line)
	}
	r.SaveSoon()
}
