package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
)

// Skipped is the status of a step that has found nothing to do, or that had not begun when its job ended.
const Skipped Status = "skipped"

// Step is one part of a job. Its JSON is part of the record format.
type Step struct {
	Name string `json:"name"`
	// Phase is the same for steps that run at the same time. A job's progress is the sum of its latest
	// phase's, and a step of an earlier phase gives the job its stage only while none of those runs.
	Phase      int       `json:"phase"`
	Status     Status    `json:"status"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
	// Of its Work, a finished job keeps the stage and the progress.
	Work
	OutputNote
}

// Ended reports whether the step has its outcome. It may still be undone.
func (s *Step) Ended() bool { return s.Status != Queued && s.Status != Running }

// NewStep returns a step that has yet to begin.
func NewStep(name string, phase int) Step {
	return Step{Name: name, Phase: phase, Status: Queued, Work: Work{Stage: StageQueued}}
}

// Step returns the step of this name, or nil.
func (r *Record) Step(name string) *Step {
	if at := slices.IndexFunc(r.Steps, func(s Step) bool { return s.Name == name }); at >= 0 {
		return &r.Steps[at]
	}
	return nil
}

// editStep changes a step, and then the job's progress, deadline and stage to suit. stages lists them from the least advanced on.
func (r *Record) editStep(name string, stages []string, change func(*Step)) {
	r.Steps = slices.Clone(r.Steps) // Earlier versions of the record share them.
	change(r.Step(name))
	if r.Verdict != nil {
		return
	}

	var progress Progress
	var deadline time.Time
	phase, stage := 0, ""
	for _, step := range r.Steps {
		if step.Status == Queued {
			continue
		}
		if step.Phase > phase {
			phase, progress = step.Phase, Progress{BlockedBy: progress.BlockedBy}
		}
		if step.Phase == phase {
			progress.Desired, progress.Ready = progress.Desired+step.Progress.Desired, progress.Ready+step.Progress.Ready
			progress.Terminating += step.Progress.Terminating
		}
		if step.Status != Running {
			continue
		}
		if progress.BlockedBy == (Blocker{}) {
			progress.BlockedBy = step.Progress.BlockedBy
		}
		if step.Deadline.After(deadline) {
			deadline = step.Deadline
		}
		if stage == "" || step.Phase == phase && slices.Index(stages, step.Stage) < slices.Index(stages, stage) {
			stage = step.Stage
		}
	}
	r.Progress = progress
	if !deadline.IsZero() {
		r.Deadline = deadline
	}
	if stage != "" && stage != r.Stage {
		r.enterStage(stage, timestamp())
	}
}

// end gives a step its outcome. If it has had a verdict before, it goes back to the stage of that.
func (s *Step) end(status Status, failure *judge.Failure) {
	if s.Verdict != nil {
		s.Stage = s.Verdict.Stage
	}
	s.Verdict, s.Error = &Verdict{Status: status, Stage: s.Stage}, failure
	s.Status, s.FinishedAt, s.Progress.BlockedBy = status, timestamp(), Blocker{}
}

// finishedSteps returns the steps as a finished job keeps them.
func finishedSteps(steps []Step) (kept []Step) {
	for _, s := range steps {
		switch s.Status {
		case Queued:
			s.Status = Skipped
		case Running:
			s.end(Canceled, nil)
		}
		kept = append(kept, s.withoutDetails())
	}
	return kept
}

// withoutDetails returns the step without the parts that only its job needs.
func (s Step) withoutDetails() Step {
	s.Work = Work{Stage: s.Stage, Progress: s.Progress}
	return s
}

// StepTask is the task of one of a job's steps.
type StepTask struct{ Task }

// Step returns the task of a planned step, which is asked to stop when stop ends.
// While steps run, the job's stage is the first in stages that one of them is in.
func (j *Job) Step(stop context.Context, name string, stages []string) *StepTask {
	began := j.Record().Step(name).Status != Queued
	return &StepTask{Task{job: j, step: name, stages: stages, stop: stop, resumed: began}}
}

// Step returns the step as the draft has it.
func (t *StepTask) Step() *Step { return t.job.Record().Step(t.step) }

// Begin marks the step as running, unless it has begun before.
func (t *StepTask) Begin() {
	t.job.editRecord(func(r *Record) bool {
		if r.Step(t.step).Status != Queued {
			return false
		}
		r.editStep(t.step, t.stages, func(s *Step) { s.Status, s.Stage, s.StartedAt = Running, StageApplying, timestamp() })
		return true
	})
}

// PutOff has a step that has begun, but has done nothing that lasts, wait to begin again.
func (t *StepTask) PutOff() {
	t.job.editRecord(func(r *Record) bool {
		r.editStep(t.step, t.stages, func(s *Step) {
			s.Status, s.StartedAt, s.Work = Queued, time.Time{}, Work{Stage: StageQueued, State: s.State}
		})
		return true
	})
}

// End gives the step its outcome; failure goes with Failed. It may also fail a step whose success has not lasted.
func (t *StepTask) End(status Status, failure *judge.Failure) {
	t.job.editRecord(func(r *Record) bool {
		r.editStep(t.step, t.stages, func(s *Step) { s.end(status, failure) })
		return true
	})
}

// setStepWork reports whether it has changed the step. One that is not running goes on showing how it has ended,
// and takes only what its undoing adds.
func (r *Record) setStepWork(name string, stages []string, work Work) bool {
	step := r.Step(name)
	if step.Status != Running {
		work.Stage, work.Deadline, work.Progress, work.Verdict, work.Error = step.Stage, step.Deadline, step.Progress, step.Verdict, step.Error
	}
	if work.equal(step.Work) {
		return false
	}
	r.editStep(name, stages, func(s *Step) { s.Work = work })
	return true
}
