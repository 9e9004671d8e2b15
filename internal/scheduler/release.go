package scheduler

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// release brings a whole app to one version, or leaves all of it as it was. Its steps are a check,
// a run, a deploy of each process type, and a watch. A rollback is a release from the history.
type release struct {
	*parts
	app workload.App
	// request is empty for a rollback until that has chosen its release. goingBack is nil for any other.
	request   spec.Release
	goingBack *spec.Rollback
	// sharing guards the checkpoint while steps add to it.
	sharing sync.Mutex
}

func newRelease(t *parts, request spec.Release) operation {
	return &release{parts: t, app: t.writer.App(request.Processes[0].WaitLimits), request: request}
}

func (r *release) run(ctx context.Context) error {
	if err := r.check(ctx); err != nil {
		return err
	}
	if r.request.Command != nil {
		if err := r.runCommand(ctx); err != nil {
			return err
		}
	}
	if err := r.rollOut(ctx); err != nil {
		return err
	}
	return r.watch(ctx)
}

// cleanUp cannot tell from the verdict alone how far the steps have got, since a
// resumed job that is canceled never calls run. Each part finds that out for itself.
func (r *release) cleanUp(ctx context.Context) error {
	if len(r.request.Processes) == 0 {
		return nil
	}
	succeeded := r.job.Record().Verdict.Status == jobs.Succeeded
	if !succeeded {
		r.noteTriedBuilds()
	}
	if err := r.recorder.startCleanUp(ctx, r.timeout()); err != nil {
		return err
	}
	if succeeded {
		return r.complete(ctx)
	}
	if err := r.finishCommand(ctx); err != nil {
		return err
	}
	if err := r.restore(ctx); err != nil {
		return err
	}
	if err := r.pinUnwritten(ctx); err != nil {
		return err
	}
	return r.discardEnv(ctx)
}

// timeout returns the longest of the process types' timeouts.
func (r *release) timeout() (longest time.Duration) {
	for _, request := range r.request.Processes {
		longest = max(longest, seconds(request.WaitLimits.Timeout))
	}
	return longest
}

// withEnvs returns one of the release's parts as the request of a deploy or a run.
func (r *release) withEnvs(part spec.Workload) spec.Workload {
	part.Envs = r.request.Envs
	return part
}

func (r *release) changes() string {
	var done []string
	if r.commandHasStarted() {
		done = append(done, "started the release command")
	}
	written := slices.Sorted(maps.Keys(r.rollouts()))
	if len(written) > 0 {
		done = append(done, "written "+r.request.Version+" to "+strings.Join(written, ", "))
	}
	if len(done) == 0 {
		return ""
	}
	return "had " + strings.Join(done, ", and ")
}

func (r *release) summary(record *jobs.Record) string {
	if record.Error != nil && record.Error.Step != "" {
		return "in step " + record.Error.Step
	}
	version := cmp.Or(r.request.Version, "no release chosen")
	if types := r.request.Types(); len(types) == 0 || record.Step(rolloutStep(types[0])).StartedAt.IsZero() {
		return version + ", before any rollout"
	}
	return version + ", " + readySummary(record)
}
