package jobs

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
)

// Skipped is the status of a step that had not begun when its job ended.
const Skipped Status = "skipped"

// Step is one part of a job. Its JSON is part of the record format.
type Step struct {
	Name string `json:"name"`
	// Phase is the same for steps that run at the same time. A job's progress is the sum of its latest phase's.
	Phase      int       `json:"phase"`
	Status     Status    `json:"status"`
	Stage      string    `json:"stage"`
	Progress   Progress  `json:"progress,omitzero"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`

	// These are as in a Record, and are dropped when the job finishes.
	Deadline time.Time       `json:"deadline,omitzero"`
	Verdict  *Verdict        `json:"verdict,omitempty"`
	Error    *judge.Failure  `json:"error,omitempty"`
	Result   Result          `json:"result,omitzero"`
	State    json.RawMessage `json:"state,omitempty"`
}

// NewStep returns a step that has yet to begin.
func NewStep(name string, phase int) Step {
	return Step{Name: name, Phase: phase, Status: Queued, Stage: StageQueued}
}

// Step returns the step of this name, or nil.
func (r *Record) Step(name string) *Step {
	if at := slices.IndexFunc(r.Steps, func(s Step) bool { return s.Name == name }); at >= 0 {
		return &r.Steps[at]
	}
	return nil
}

// asStep returns the record as the handle of one of its steps shows it: as that of a job which does
// only this step. A step that is not running goes by the job's verdict, which may call for undoing it.
func (r *Record) asStep(name string) Record {
	view, step := *r, r.Step(name)
	view.Stage, view.Progress, view.Deadline, view.Error, view.Result, view.State = step.Stage, step.Progress, step.Deadline, step.Error, step.Result, step.State
	if step.Status == Running || view.Verdict == nil {
		view.Verdict = step.Verdict
	}
	return view
}

// takeFromStep stores what has been changed in a view of asStep.
func (r *Record) takeFromStep(name string, view *Record, stages []string) {
	r.Output, r.FirstOutputAt = view.Output, view.FirstOutputAt
	r.editStep(name, stages, func(step *Step) {
		step.Result, step.State = view.Result, view.State
		if step.Status == Running {
			step.Stage, step.Progress, step.Deadline, step.Verdict, step.Error = view.Stage, view.Progress, view.Deadline, view.Verdict, view.Error
		}
	})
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
			phase, progress = step.Phase, Progress{}
		}
		progress.Desired, progress.Ready = progress.Desired+step.Progress.Desired, progress.Ready+step.Progress.Ready
		progress.Terminating += step.Progress.Terminating
		if step.Status != Running {
			continue
		}
		if progress.BlockedBy == (Blocker{}) {
			progress.BlockedBy = step.Progress.BlockedBy
		}
		if step.Deadline.After(deadline) {
			deadline = step.Deadline
		}
		if stage == "" || slices.Index(stages, step.Stage) < slices.Index(stages, stage) {
			stage = step.Stage
		}
	}
	if r.Progress = progress; !deadline.IsZero() {
		r.Deadline = deadline
	}
	if stage != "" && stage != r.Stage {
		r.enterStage(stage, timestamp())
	}
}

// end gives a running step the status of its verdict, or canceled if it has none.
func (s *Step) end() {
	if s.Verdict == nil {
		s.Verdict = &Verdict{Status: Canceled, Stage: s.Stage}
	}
	s.Status, s.Stage, s.FinishedAt, s.Progress.BlockedBy = s.Verdict.Status, s.Verdict.Stage, timestamp(), Blocker{}
}

// finishedSteps returns the steps as a finished job keeps them.
func finishedSteps(steps []Step) (kept []Step) {
	for _, s := range steps {
		switch s.Status {
		case Queued:
			s.Status = Skipped
		case Running:
			s.end()
		}
		kept = append(kept, s.withoutDetails())
	}
	return kept
}

// withoutDetails returns the step without the parts that only its job needs.
func (s Step) withoutDetails() Step {
	return Step{Name: s.Name, Phase: s.Phase, Status: s.Status, Stage: s.Stage, Progress: s.Progress, StartedAt: s.StartedAt, FinishedAt: s.FinishedAt}
}
