package scheduler

import (
	"context"
	"time"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge/assess"
)

// defaultWatch is the window of a release that states none.
const defaultWatch = 30 * time.Second

// watch also runs with no window if there are several types, since one may have failed while another was still starting.
func (r *release) watch(ctx context.Context) error {
	window := windowOf(r.request)
	if window.Length == 0 && len(r.request.Processes) == 1 {
		return nil
	}
	var types []assess.Watched
	for _, request := range r.request.Processes {
		state, err := stepCheckpoint(r.job.Record(), rolloutStep(request.AppType))
		if err != nil {
			return err
		}
		types = append(types, watchedOf(request, state.Rollout))
	}
	if window.Length == 0 {
		return r.blameType(r.waiter.watch(ctx, window, types...))
	}
	return r.runStep(ctx, r.job.Step(stepWatch, r.job.Canceled(), Stages()), func(ctx context.Context, t *parts) error {
		return t.waiter.watch(ctx, window, types...)
	})
}

func windowOf(request spec.Release) assess.Window {
	if request.WatchSeconds == nil {
		return assess.Window{Length: defaultWatch, OutlastsLiveness: true}
	}
	return assess.Window{Length: seconds(*request.WatchSeconds)}
}
