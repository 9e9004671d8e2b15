// Package release brings a whole app to one version, or leaves all of it as it was. A release is a list of
// steps (steps.go), which one loop runs and, after a failure, undoes backwards (loop.go). A rollback is another list.
package release

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/scheduler/deploy"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// The kinds of job that this package carries out.
const (
	Kind         = "release"
	RollbackKind = "rollback"
)

// Release is the task.Operation of a release or a rollback.
type Release struct {
	job  *jobs.Job
	task *task.Task
	app  workload.App
	// request is empty for a rollback until that has chosen its release.
	request spec.Release
	state   state

	// phases are the list of steps, and canaries and rollouts those among them that deploy a process type.
	phases   []phase
	canaries []*canary
	rollouts []*rollout
	// stopping ends to ask the steps to stop: with the job's cancel, or by stop after any step's failure.
	stopping context.Context
	stop     context.CancelFunc
	// sharing guards state while steps add to it at the same time.
	sharing sync.Mutex
}

// state is what a release keeps beside the states of its steps. Its JSON is part of the record format.
type state struct {
	task.Timing
	// Chosen is the release that a rollback goes back to. ChosenServes means that the app was running it already.
	Chosen       *spec.Release `json:"chosen,omitempty"`
	ChosenServes bool          `json:"chosen_serves,omitempty"`
	// Builds holds, by process type, what a release of a version in the history has to run.
	Builds map[string]build.Build `json:"builds,omitempty"`
	// Tried is what the job's pods have run, as far as a failure needs to know.
	Tried deploy.BuildsByTag `json:"tried_builds,omitempty"`
	// Shared completes the states of the rollouts.
	Shared workload.SharedFields `json:"shared_fields,omitempty"`
}

// New returns a release that a caller has sent.
func New(t *task.Task, request spec.Release) (task.Operation, error) {
	r, err := load(t, request.Options().WaitLimits)
	if err != nil {
		return nil, err
	}
	r.request = request
	return r, r.plan(releaseSteps(r))
}

// NewRollback returns a release from the history.
func NewRollback(t *task.Task, request spec.Rollback) (task.Operation, error) {
	r, err := load(t, judge.DefaultWaitLimits())
	if err != nil {
		return nil, err
	}
	if err := r.plan([]phase{chooseRelease(r, request)}); err != nil || r.state.Chosen == nil {
		return r, err
	}
	return r, r.planRollback()
}

func load(t *task.Task, limits judge.WaitLimits) (*Release, error) {
	r := &Release{job: t.Job(), task: t, app: t.Writer.App(limits)}
	r.stopping, r.stop = context.WithCancel(t.Canceled())
	return r, t.Load(&r.state)
}

// planRollback adds the steps that bring the chosen release back.
func (r *Release) planRollback() error {
	r.request = *r.state.Chosen
	r.job.SetRelease(r.request.Version, r.request.Image)
	return r.plan(rollbackSteps(r))
}

// Changes implements task.Operation.
func (r *Release) Changes() string {
	var done []string
	for _, p := range r.phases {
		if p.changes != nil && p.changes() != "" {
			done = append(done, p.changes())
		}
	}
	if len(done) == 0 {
		return ""
	}
	return "had " + strings.Join(done, ", and ")
}

// Summary implements task.Operation.
func (r *Release) Summary(work jobs.Work) string {
	if work.Error != nil && work.Error.Step != "" {
		return "in step " + work.Error.Step
	}
	version := cmp.Or(r.request.Version, "no release chosen")
	if !r.rolloutsHaveBegun() {
		return version + ", before any rollout"
	}
	return version + ", " + task.ReadySummary(work)
}

// timeout returns the longest of the process types' timeouts.
func (r *Release) timeout() (longest time.Duration) {
	for _, request := range r.request.Processes {
		longest = max(longest, task.Seconds(request.WaitLimits.Timeout))
	}
	return longest
}

// commands returns the release command and the verify command, as far as the release has them.
func (r *Release) commands() (commands []spec.Workload) {
	for _, command := range []*spec.Workload{r.request.Command, r.request.Verify} {
		if command != nil {
			commands = append(commands, *command)
		}
	}
	return commands
}

// withEnvs returns a process or a command as the request of a deploy or a run.
func (r *Release) withEnvs(request spec.Workload) spec.Workload {
	request.Envs = r.request.Envs
	return request
}
