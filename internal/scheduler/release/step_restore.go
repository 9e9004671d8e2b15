package release

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/phrase"
	"github.com/podsvc/podsvc/internal/scheduler/deploy"
	"github.com/podsvc/podsvc/internal/scheduler/task"
)

// restoreApp stands before the canaries and the rollouts, so that it completes their undoing.
func restoreApp(r *Release) phase {
	return alone(step{
		// Once the check's end is stored, no later leader repeats it on what the rollouts have written.
		run: func(ctx context.Context, t *task.Task) error { return t.Save(ctx) },
		undo: func(ctx context.Context, _ *task.Task) error {
			r.sumUpRollbacks()
			return r.pinUnwritten(ctx)
		},
	})
}

// sumUpRollbacks gives the job's result: it is rolled back only if every type that it had written is.
func (r *Release) sumUpRollbacks() {
	var restored int
	var failures []string
	for _, s := range r.deployers() {
		switch work := s.task.Work(); {
		case work.Result.RolledBack:
			restored++
		case work.Result.RollbackError != "":
			failures = append(failures, s.process.AppType+": "+work.Result.RollbackError)
		case s.wasInterrupted() && s.state.Restored != nil:
			failures = append(failures, s.process.AppType+": "+work.Error.Error()+", so their change is made to the old template, without the canary")
		case s.wasInterrupted() && s.process.Rollback:
			failures = append(failures, s.process.AppType+": "+work.Error.Error()+", so it was left as it is")
		}
	}
	r.task.SetResult(func(result *jobs.Result) {
		result.RolledBack, result.RollbackError = restored > 0 && len(failures) == 0, phrase.Clip(strings.Join(failures, "; "), judge.MaxMessageBytes)
	})
}

// pinUnwritten does for the types that the release has not written what a restore does for the others: they may share a tag that has moved.
func (r *Release) pinUnwritten(ctx context.Context) error {
	written := r.written()
	for _, appType := range slices.Sorted(maps.Keys(r.task.CachedVersions())) {
		if appType == "" || written[appType] != nil {
			continue
		}
		if err := (deploy.Pinner{Task: r.task, AppType: appType, Tried: r.state.Tried}).PinPresent(ctx); err != nil {
			return err
		}
	}
	return nil
}
