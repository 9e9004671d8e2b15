package release

import (
	"context"
	"time"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/scheduler/task"
)

// writeConfig stores a config that changes. It comes last, so that it seldom has to be undone,
// but before the verdict, so that no job succeeds whose values the next release would lack.
func writeConfig(r *Release) phase {
	if !r.state.Config.Writes() {
		return phase{}
	}
	return alone(step{
		run: func(ctx context.Context, t *task.Task) error {
			if err := t.Save(ctx); err != nil {
				return err
			}
			// The deadline is still that of the step before.
			t.SetDeadline(time.Now().Add(r.timeout()))
			err := r.app.WriteConfig(ctx, r.state.Config)
			if err == nil {
				t.Logf(jobs.Info, "the config is stored")
			}
			return err
		},
		undo: func(ctx context.Context, t *task.Task) error {
			err := r.app.UndoConfig(ctx, r.state.Config)
			if failure := judge.FailureOf(err); failure != nil {
				t.Warn(judge.ConfigNotRestored, "the config may keep this job's change, which the next release would get: "+failure.Message)
			}
			return judge.IgnoreFailure(err)
		},
	})
}

func (r *Release) onlyStoresConfig() bool { return len(r.phases) > 1 && len(r.request.Processes) == 0 }
