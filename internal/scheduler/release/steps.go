package release

import (
	"context"
	"slices"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/task"
)

// releaseSteps is what a release does after its step check, in order.
func releaseSteps(r *Release) []phase {
	env, verify := writeEnvOnce(r), newVerify(r)
	return []phase{
		runCommand(r),
		alone(step{undo: r.discardEnv}),
		restoreApp(r),
		tryCanaries(r, env).with(verify.besideCanaries()),
		alone(step{run: r.confirmCanaries}),
		rollOut(r, r.request.Running(), env),
		verify.afterRollouts(),
		watch(r),
		writeConfig(r),
		writeSchedules(r, env),
		alone(step{undo: r.rememberVersion}),
		complete(r, addToHistory),
	}
}

// rollbackSteps is what a rollback does after its step chooseRelease.
func rollbackSteps(r *Release) []phase {
	return []phase{
		restoreApp(r),
		rollOut(r, withTriedProbes(r.request.Running()), keepEnv),
		watch(r),
		writeConfig(r),
		writeSchedules(r, keepEnv),
		alone(step{finish: r.warnIfServing}),
		complete(r, goBackInHistory),
	}
}

// phase is the steps that run at the same time. It has none if the release does not need it.
type phase struct {
	// kinds are the steps' names, without any process type.
	kinds []string
	steps []*step
	// changes says what the steps have changed in the cluster, as in "started the release command", or "". It is optional.
	changes func() string
}

// step is one part of a release. It is data: making one has no effect. Each of its functions is optional.
type step struct {
	// name is what callers see, with the step's own stage, progress and verdict. A step
	// with no name works in the job's own task, and has no state.
	name string
	// aside keeps the step out of the job's progress, and out of its stage while another step runs.
	aside bool
	// state is what the step keeps to resume from. It is loaded before any of the functions is called.
	state task.State
	// stopping replaces the release's own, for a step that must not be cut off at any moment.
	stopping context.Context

	// tryToBegin waits until the step can run in its phase, and may begin it. If it reports false, the step is left to one that comes later.
	tryToBegin func(context.Context, *task.Task) bool
	// run is as that of a task.Operation.
	run func(context.Context, *task.Task) error
	// isSkipped reports whether a run that has not failed has found nothing to do.
	isSkipped func() bool
	// guard follows its success while other steps of the phase run, until over is closed. A failure fails the step after all.
	guard func(ctx context.Context, t *task.Task, over <-chan struct{}) error
	// takeStock is called on all steps of a release that has not succeeded, before any is undone.
	takeStock func(*task.Task)
	// undo takes the step back. It is called however far the step has got, since a record may lag the cluster.
	undo func(context.Context, *task.Task) error
	// finish follows the success of the whole release.
	finish func(context.Context, *task.Task) error

	// Release.plan sets these. shown is nil for a step with no name.
	task  *task.Task
	shown *jobs.StepTask
}

// alone returns the phase of a single step.
func alone(s step) phase { return phase{kinds: []string{s.name}, steps: []*step{&s}} }

// without returns the phase of a kind of step that the release does not need.
func without(kind string) phase { return phase{kinds: []string{kind}} }

// with returns a phase that runs the steps of another too.
func (p phase) with(other phase) phase {
	p.kinds, p.steps = append(p.kinds, other.kinds...), append(p.steps, other.steps...)
	return p
}

// Steps returns the steps that callers see in a release that has no base.
func Steps(request spec.Release) []jobs.Step {
	return shownSteps(append(onlyCheck(), releaseSteps(&Release{request: request})...))
}

// FirstSteps returns those of a job that has yet to work out its release.
func FirstSteps() []jobs.Step { return shownSteps(onlyCheck()) }

func onlyCheck() []phase { return []phase{alone(step{name: stepCheck})} }

// StepKinds returns the names that steps can have, without their process types.
func StepKinds() (kinds []string) {
	for _, p := range append(onlyCheck(), releaseSteps(&Release{})...) {
		kinds = append(kinds, p.kinds...)
	}
	return slices.DeleteFunc(kinds, func(kind string) bool { return kind == "" })
}

func shownSteps(phases []phase) (steps []jobs.Step) {
	for n, p := range phases {
		for _, s := range p.steps {
			switch {
			case s.aside:
				steps = append(steps, jobs.NewStep(s.name, 0))
			case s.name != "":
				steps = append(steps, jobs.NewStep(s.name, n))
			}
		}
	}
	return steps
}
