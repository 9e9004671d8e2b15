package scheduler

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

// runCommand runs the release command as a run, and gives the job its exit code.
//
// A migration that is stopped halfway is worse than one that is waited for. So once the command
// may have started, only a cancel or its timeout stops it, and not a job that supersedes this one.
func (r *release) runCommand(ctx context.Context) error {
	stepCtx, stopHeeding := context.WithCancel(ctx)
	defer stopHeeding()
	stop := newStopSignal(stepCtx, r.job.Aborted())
	step := r.job.Step(stepCommand, stop.closed, Stages())
	if step.BeginStep() {
		if err := r.executeCommand(stepCtx, step, stop); err != nil {
			return err
		}
		step.EndStep()
	}
	own := r.job.Record().Step(stepCommand).Result
	r.job.SetResult(func(result *jobs.Result) { result.ExitCode, result.OutputTruncated = own.ExitCode, own.OutputTruncated })
	return r.outcomeOf(stepCommand)
}

func (r *release) executeCommand(ctx context.Context, step *jobs.Job, stop stopSignal) error {
	t, err := r.scheduler.newParts(step)
	if err != nil {
		return err
	}
	command := newRunOf(t, r.commandRequest())
	defer command.close(ctx)
	if err := judge.IgnoreFailure(command.pod.FindLostStart(ctx)); err != nil {
		return err
	}

	// Until the pod's gate is lifted, the run heeds a supersede by itself. After that, it may be stopped only while its pod is stuck.
	var stuck atomic.Bool
	stopIfStuck := func() {
		if stuck.Load() && isClosed(r.job.Canceled()) {
			stop.close()
		}
	}
	command.reporters = append(command.reporters, func(look *await.Look) {
		r.noteCommandBuild(command)
		started := look.Stage == diagnose.StageRunning.String() || look.ExitCode != nil
		stuck.Store(!started && look.Cause != nil)
		stopIfStuck()
	})
	if !command.state.GateLifted && isClosed(r.job.Canceled()) {
		stop.close()
	}
	go func() {
		select {
		case <-r.job.Canceled():
			if stopIfStuck(); !isClosed(stop.closed) && !isClosed(r.job.Aborted()) {
				step.Logf(jobs.Info, "a later job supersedes this one, and waits until the command has ended; a cancel would stop it")
			}
		case <-ctx.Done():
		}
	}()

	if err := carryOut(ctx, step, command); err != nil {
		return err
	}
	step.Logf(jobs.Info, "%s", command.summary(step.Record()))
	return nil
}

// finishCommand sees a release command to its end that an earlier leader has begun, and warns that it is not undone.
func (r *release) finishCommand(ctx context.Context) error {
	step := r.job.Record().Step(stepCommand)
	if step != nil && step.Status == jobs.Running {
		if err := r.runCommand(ctx); ctx.Err() != nil {
			return err
		}
		step = r.job.Record().Step(stepCommand)
	}
	command := "the release command of " + r.request.Version
	switch state, _ := stepCheckpoint(r.job.Record(), stepCommand); {
	case step == nil:
	case step.Status == jobs.Succeeded:
		r.job.Warn(judge.ReleaseCommandNotUndone, command+" has run and is not undone, so the earlier release must work with what it has changed")
	case state.GateLifted && (step.Result.ExitCode != nil || step.Error == nil || slices.Index(Stages(), step.Stage) >= slices.Index(Stages(), diagnose.StageRunning.String())):
		r.job.Warn(judge.ReleaseCommandNotUndone, command+" may have done a part of its work, which is not undone")
	}
	return nil
}

func (r *release) commandHasStarted() bool {
	state, _ := stepCheckpoint(r.job.Record(), stepCommand)
	return state.GateLifted
}
