package task

import (
	"context"
	"errors"
	"time"

	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/phrase"
	"github.com/podsvc/podsvc/internal/retry"
)

// Watch waits until the pods of the process types have all stayed up and ready for a window.
func (t *Task) Watch(ctx context.Context, window assess.Window, types ...assess.Watched) error {
	watch, selector := assess.Watch{Window: window, Rollouts: types}, appcache.ProcessType(t.Namespace, types[0].AppType)
	if len(types) > 1 {
		selector = appcache.ProcessType(t.Namespace, "")
	}
	if !t.state.timing().Watching {
		t.startWatching(watch)
	}
	_, err := t.AwaitVerdict(ctx, t.Open(selector, watch.Limits()), assess.StayUp(watch))
	return err
}

// WatchUntil watches a process type until stop is closed, and returns nil unless the type fails first.
func (t *Task) WatchUntil(ctx context.Context, one assess.Watched, stop <-chan struct{}) error {
	target := t.Open(appcache.ProcessType(t.Namespace, one.AppType), one.Limits)
	defer target.Source.Close()
	// The deadlines of what the type waits for bound this wait.
	never := await.Deadline{At: time.Now().AddDate(1, 0, 0)}
	target.options = await.Options{Began: t.Job().Record().StartedAt, Deadline: never, Stop: stop, Reporters: []await.Reporter{t.recordProgress}}
	look, err := t.until(ctx, target, assess.WatchUntilStopped(one))
	if errors.Is(err, retry.ErrStopped) {
		return nil
	}
	return t.explain(ctx, target, look, err)
}

// startWatching gives a watch its deadline.
func (t *Task) startWatching(watch assess.Watch) {
	allowed := watch.TimeAllowed(Seconds(watch.Limits().Timeout))
	t.state.timing().Watching, t.state.timing().Allowance = true, 0
	t.SetDeadline(time.Now().Add(allowed))
	for _, line := range watch.Announce("waiting up to " + phrase.Seconds(allowed) + " for all new pods") {
		t.Logf(jobs.Info, "%s", line)
	}
	t.SaveSoon()
}
