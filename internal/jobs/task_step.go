package jobs

import "github.com/podsvc/podsvc/internal/judge"

// StepTask is the task of one of a job's steps.
type StepTask struct{ Task }

// Step returns the task of a planned step, which is asked to stop when stop is closed.
// While steps run, the job's stage is the first in stages that one of them is in.
func (j *Job) Step(name string, stop <-chan struct{}, stages []string) *StepTask {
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
