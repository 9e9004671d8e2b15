package jobs

import "github.com/podsvc/podsvc/internal/judge"

// stepScope is what makes a Job the handle of one step.
type stepScope struct {
	name   string
	stop   <-chan struct{}
	stages []string
}

// PlanSteps adds those of the steps that the job does not have yet.
func (j *Job) PlanSteps(steps []Step) {
	j.editJob(func(r *Record) bool {
		before := len(r.Steps)
		for _, step := range steps {
			if r.Step(step.Name) == nil {
				r.Steps = append(r.Steps[:len(r.Steps):len(r.Steps)], step)
			}
		}
		return len(r.Steps) > before
	})
}

// Step returns the handle of a planned step, which works like that of a whole job: the step has a stage,
// progress, deadline, state, result and verdict of its own, and counts as canceled when stop is closed. Its log
// lines and warnings are the job's, behind its name. The job's stage is the first in stages that a running step is in.
func (j *Job) Step(name string, stop <-chan struct{}, stages []string) *Job {
	began := j.Record().Step(name).Status != Queued
	return &Job{attempt: j.attempt, resumed: began, step: &stepScope{name, stop, stages}}
}

// StepName returns the name of the step whose handle this is.
func (j *Job) StepName() string { return j.step.name }

// BeginStep marks a step's handle as running, unless it has begun before. It returns false if the step has ended.
func (j *Job) BeginStep() (running bool) {
	j.editJob(func(r *Record) bool {
		status := r.Step(j.step.name).Status
		if running = !status.Finished(); status != Queued {
			return false
		}
		r.editStep(j.step.name, j.step.stages, func(s *Step) { s.Status, s.Stage, s.StartedAt = Running, StageApplying, timestamp() })
		return true
	})
	return running
}

// EndStep gives a running step the status of its verdict, or canceled if it has none.
func (j *Job) EndStep() {
	j.editJob(func(r *Record) bool {
		running := r.Step(j.step.name).Status == Running
		if running {
			r.editStep(j.step.name, j.step.stages, (*Step).end)
		}
		return running
	})
}

// FailStep fails a step that had succeeded, because its success has not lasted.
func (j *Job) FailStep(failure *judge.Failure) {
	j.editJob(func(r *Record) bool {
		succeeded := r.Step(j.step.name).Status == Succeeded
		if succeeded {
			r.editStep(j.step.name, j.step.stages, func(s *Step) {
				s.Verdict, s.Error = &Verdict{Status: Failed, Stage: s.Stage}, failure
				s.end()
			})
		}
		return succeeded
	})
}

// named puts a step's name before a message of its handle.
func (j *Job) named(message string) string {
	if j.step == nil {
		return message
	}
	return j.step.name + ": " + message
}
