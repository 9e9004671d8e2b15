package release

import (
	"context"
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/scheduler/task"
)

const (
	stepWatch = "watch"
	// defaultWatch is the window of a release that states none.
	defaultWatch = 30 * time.Second
)

// watch waits until the new pods of all process types have stayed up and ready for the release's window.
func watch(r *Release) phase {
	window := windowOf(r.request)
	run := func(ctx context.Context, t *task.Task) error {
		var types []assess.Watched
		for _, s := range r.rollouts {
			types = append(types, s.watched())
		}
		if r.watchedAsCanaries() {
			t.Logf(jobs.Info, "all new pods were canaries, and have been watched already")
			return t.Watch(ctx, assess.Window{}, types...)
		}
		return t.Watch(ctx, window, types...)
	}
	switch {
	case len(r.rollouts) == 0:
		return without(stepWatch)
	case window.Length > 0:
		return alone(step{name: stepWatch, state: &task.Timing{}, run: run})
	case len(r.rollouts) > 1:
		// With no window there is still a last look, since one type may have failed while another was starting.
		return alone(step{run: func(ctx context.Context, t *task.Task) error { return r.blameRollout(run(ctx, t)) }})
	default:
		return without(stepWatch)
	}
}

// watchedAsCanaries reports whether the release has no pods but canaries that have passed a window.
// That does not stand in for a longer watch which the request asks for.
func (r *Release) watchedAsCanaries() bool {
	if len(r.canaries) == 0 {
		return false
	}
	length, stated := canaryWindow(r.request).Length, r.request.WatchSeconds
	hasOtherPods := func(s *rollout) bool {
		return s.canary == nil || s.canary.shown.Step().Status != jobs.Succeeded || s.canary.task.Work().Progress.Ready < s.task.Work().Progress.Desired
	}
	return length > 0 && (stated == nil || length >= task.Seconds(*stated)) && !slices.ContainsFunc(r.rollouts, hasOtherPods)
}

// blameRollout gives a failure to the rollout of the process type that it names.
func (r *Release) blameRollout(err error) error {
	for _, s := range r.rollouts {
		if failure := judge.FailureOf(err); failure != nil && failure.AppType == s.process.AppType {
			return r.failAfterAll(&s.step, failure)
		}
	}
	return err
}

func windowOf(request spec.Release) assess.Window {
	if request.WatchSeconds == nil {
		return assess.Window{Length: defaultWatch, OutlastsLiveness: true}
	}
	return assess.Window{Length: task.Seconds(*request.WatchSeconds)}
}
