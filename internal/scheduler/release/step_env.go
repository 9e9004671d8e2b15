package release

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// envSource gives a rollout the release's env Secret.
type envSource func(context.Context, workload.App) (*workload.EnvSecret, error)

// writeEnvOnce has whichever process type gets there first write the Secret. A failure of that is each type's own.
func writeEnvOnce(r *Release) envSource {
	var claimed atomic.Bool
	written := make(chan struct{})
	var secret workload.EnvSecret
	var err error
	return func(ctx context.Context, app workload.App) (*workload.EnvSecret, error) {
		if !claimed.Swap(true) {
			err = jobs.Guard(func() (err error) {
				secret, err = app.WriteEnv(ctx, r.request)
				return err
			})
			close(written)
		}
		<-written
		return &secret, err
	}
}

// keepEnv is the envSource of a release from the history, whose Secret is the only copy of its values.
func keepEnv(context.Context, workload.App) (*workload.EnvSecret, error) {
	return &workload.EnvSecret{}, nil
}

// discardEnv removes the env Secret of a release that has failed. If that is still needed, the history remembers it.
// The Secret of a version in the history is the only copy of its values, and always stays.
func (r *Release) discardEnv(ctx context.Context, _ *task.Task) error {
	if len(r.request.Envs) == 0 {
		return nil
	}
	version := r.request.Version
	h, err := r.app.History(ctx)
	if err := judge.IgnoreFailure(err); err != nil {
		return err
	}
	// If the history cannot be read, only a Secret that this very job has made is sure not to be in it.
	unknown, left := err != nil, true
	if !unknown && h.Find(version) != nil {
		return nil
	}
	if r.request.Options().Rollback {
		if left, err = r.app.RemoveEnv(ctx, version, unknown); judge.IgnoreFailure(err) != nil {
			return err
		}
	}
	if unknown || !left && !slices.Contains(h.Leftovers, version) {
		return nil
	}
	_, err = r.app.UpdateHistory(ctx, func(h *history.History) {
		h.Forget(version)
		if left {
			h.Remember(version)
		}
	})
	return judge.IgnoreFailure(err)
}
