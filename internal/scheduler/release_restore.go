package scheduler

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/phrase"
)

// restore undoes each process type as a failed deploy is undone, all at the same time.
func (r *release) restore(ctx context.Context) error {
	record := r.job.Record()
	if record.Error != nil && record.Error.Reason == judge.NamespaceNotFound {
		return nil
	}
	if r.request.Processes[0].Rollback && record.Step(rolloutStep(r.request.Types()[0])).Status != jobs.Queued {
		r.job.SetStage(stageRollingBack)
	}
	err := r.forEachType(func(request spec.Workload) error {
		step := r.job.Step(rolloutStep(request.AppType), nil, Stages())
		step.EndStep()
		t, err := r.partsOf(step)
		if err != nil {
			return err
		}
		t.recorder.state.Tried = maps.Clone(r.recorder.state.Tried)
		d, failure := newDeployOf(t, request), step.Record().Error
		// Someone who has only scaled the type to 0 has left the failed version in it, for the next scale to start.
		if failure != nil && failure.Reason == judge.Interrupted && r.waiter.cachedVersions(request.Namespace)[request.AppType] == request.Version {
			return d.takeBack(ctx)
		}
		return d.cleanUp(ctx)
	})
	if err == nil {
		r.sumUpRollbacks()
	}
	return err
}

// sumUpRollbacks gives the job's result: it is rolled back only if every type that it had written is.
func (r *release) sumUpRollbacks() {
	var restored int
	var failures []string
	record := r.job.Record()
	for _, appType := range r.request.Types() {
		switch step := record.Step(rolloutStep(appType)); {
		case step.Result.RolledBack:
			restored++
		case step.Result.RollbackError != "":
			failures = append(failures, appType+": "+step.Result.RollbackError)
		case step.Error != nil && step.Error.Reason == judge.Interrupted && r.request.Processes[0].Rollback:
			failures = append(failures, appType+": "+step.Error.Reason+": "+step.Error.Message+", so it was left as it is")
		}
	}
	r.job.SetResult(func(result *jobs.Result) {
		result.RolledBack, result.RollbackError = restored > 0 && len(failures) == 0, phrase.Clip(strings.Join(failures, "; "), judge.MaxMessageBytes)
	})
}

// noteTriedBuilds notes what the new pods of all types have run, before a restore removes the first of them.
func (r *release) noteTriedBuilds() {
	objects := r.waiter.cachedObjects(r.request.Namespace, "")
	for _, rollout := range r.rollouts() {
		r.recorder.state.Tried.addRollout(objects, rollout)
	}
}

// pinUnwritten does for the types that the release has not written what a restore does for the others: they may share a tag that has moved.
func (r *release) pinUnwritten(ctx context.Context) error {
	written := r.rollouts()
	for _, appType := range slices.Sorted(maps.Keys(r.waiter.cachedVersions(r.request.Namespace))) {
		if appType == "" || written[appType] != nil {
			continue
		}
		if err := (pinner{r.waiter, appType, r.recorder.state.Tried}).pinPresent(ctx); err != nil {
			return err
		}
	}
	return nil
}
