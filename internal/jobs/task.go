package jobs

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/retry"
)

// maxWarnings bounds a job's warnings, which every replica keeps in memory.
const maxWarnings = 16

// Task is an executor's handle on some Work: that of a job itself, or that of one of its steps.
type Task struct {
	job *Job
	// step names the step, and stages lists the stages from the least advanced on. Both are empty for a job's own task.
	step    string
	stages  []string
	stop    context.Context
	resumed bool
}

// Job returns the job that the task belongs to.
func (t *Task) Job() *Job { return t.job }

// StepName returns the name of the task's step, or "" for a job's own task.
func (t *Task) StepName() string { return t.step }

// Work returns the task's part of the draft as it stands.
func (t *Task) Work() Work {
	t.job.mu.Lock()
	defer t.job.mu.Unlock()
	return t.workIn(&t.job.draft)
}

func (t *Task) workIn(r *Record) Work {
	if t.step == "" {
		return r.Work
	}
	return r.Step(t.step).Work
}

// Resumed reports whether an earlier runner had stored progress on this task. One
// that is not resumed may have been acted on too, just before a crash.
func (t *Task) Resumed() bool { return t.resumed }

// Canceled ends when the task is asked to stop. It is only a signal: a call that it cut off could still land later.
func (t *Task) Canceled() context.Context { return t.stop }

// Decided reports whether only cleaning up is left: the task has its verdict, or it is a step that its job has left out.
func (t *Task) Decided() bool {
	t.job.mu.Lock()
	defer t.job.mu.Unlock()
	r := &t.job.draft
	return t.workIn(r).Verdict != nil || r.Verdict != nil && r.Step(t.step).Status == Queued
}

// Ended reports whether the task is a step that has ended. It may still be undone.
func (t *Task) Ended() bool {
	step := t.job.Record().Step(t.step)
	return step != nil && step.Ended()
}

// Logf adds a line to the job's log, unless the log has that very line. A step's name comes before it.
func (t *Task) Logf(level Level, format string, args ...any) {
	message := t.named(fmt.Sprintf(format, args...))
	t.job.editRecord(func(r *Record) bool { return r.addLogLine(level, message) })
}

// Warn adds a warning to the job and to its log, unless it has that very one.
func (t *Task) Warn(reason, message string) {
	warning := judge.Warning{Reason: reason, Message: oneLine(t.named(message)), Step: t.step}
	t.job.editRecord(func(r *Record) bool {
		isRepeat := slices.ContainsFunc(r.Warnings, func(w judge.Warning) bool { return w.Reason == reason && w.Message == warning.Message })
		if isRepeat || len(r.Warnings) >= maxWarnings {
			return false
		}
		r.Warnings = append(slices.Clip(r.Warnings), warning)
		r.addLogLine(Warning, warning.Message)
		return true
	})
}

func (t *Task) named(message string) string {
	if t.step == "" {
		return message
	}
	return t.step + ": " + message
}

// SetStage enters a stage. The time of the job's last one is added to its timings.
func (t *Task) SetStage(stage string) { t.edit(func(w *Work) { w.Stage = stage }) }

// SetProgress replaces the task's progress.
func (t *Task) SetProgress(progress Progress) { t.edit(func(w *Work) { w.Progress = progress }) }

// SetDeadline records when the task will give up.
func (t *Task) SetDeadline(deadline time.Time) { t.edit(func(w *Work) { w.Deadline = deadline.UTC() }) }

// SetResult lets change edit the task's result.
func (t *Task) SetResult(change func(*Result)) { t.edit(func(w *Work) { change(&w.Result) }) }

// SetState replaces what the executor will find in Work.State on resuming.
func (t *Task) SetState(encoded json.RawMessage) { t.edit(func(w *Work) { w.State = encoded }) }

// Decide sets the task's outcome; failure goes with Failed. The first call wins.
// A job stays running until Execute returns, and a step until End.
func (t *Task) Decide(status Status, failure *judge.Failure) {
	t.edit(func(w *Work) {
		if w.Verdict == nil {
			w.Verdict, w.Error = &Verdict{Status: status, Stage: w.Stage}, failure
		}
	})
}

// CheckpointAndConfirm is Job.Checkpoint before a change that a cancel could not undo. It returns retry.ErrStopped if
// the task is asked to stop, or if a cancel, or a job that supersedes this one, was accepted before the checkpoint.
func (t *Task) CheckpointAndConfirm(ctx context.Context) error {
	if err := t.job.Checkpoint(ctx); err != nil {
		return err
	}
	runner := t.job.runner
	if stored := runner.current(); stored != nil {
		if err := runner.index.awaitFeed(ctx, stored.Revision); err != nil {
			return err
		}
	}
	runner.stopIfAsked(ctx)
	if runner.canceled.Err() != nil || t.stop.Err() != nil {
		return retry.ErrStopped
	}
	return ctx.Err()
}

func (t *Task) edit(change func(*Work)) {
	t.job.editRecord(func(r *Record) bool {
		before := t.workIn(r)
		work := before
		change(&work)
		if work.equal(before) {
			return false
		}
		if t.step != "" {
			return r.setStepWork(t.step, t.stages, work)
		}
		if work.Stage != r.Stage {
			r.enterStage(work.Stage, timestamp())
		}
		r.Work = work
		return true
	})
}
