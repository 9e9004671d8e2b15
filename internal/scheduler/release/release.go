// Package release brings a whole app to one version, or leaves all of it as it was. A release is a list of
// steps (steps.go), which one loop runs and, after a failure, undoes backwards (loop.go). A rollback is another list,
// and a change of config is a release that package draft has worked out from the current one.
package release

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/scheduler/deploy"
	"github.com/podsvc/podsvc/internal/scheduler/draft"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// The kinds of job that this package carries out.
const (
	Kind         = "release"
	RollbackKind = "rollback"
	ConfigKind   = "config"
)

// Release is the task.Operation of a release, a rollback or a change of config.
type Release struct {
	job    *jobs.Job
	task   *task.Task
	app    workload.App
	limits judge.WaitLimits
	// request is the release with its version and the config. It is empty until the step check has worked that out.
	request spec.Release
	state   state

	// phases are the list of steps, and canaries and rollouts those among them that deploy a process type.
	phases   []phase
	canaries []*canary
	rollouts []*rollout
	// schedules is nil if no process type has one.
	schedules *schedules
	// stopping ends to ask the steps to stop: with the job's cancel, or by stop after any step's failure.
	stopping context.Context
	stop     context.CancelFunc
	// sharing guards state while steps add to it at the same time.
	sharing sync.Mutex
}

// state is what a release keeps beside the states of its steps. Its JSON is part of the record format.
type state struct {
	task.Timing
	draft.Draft
	// From is the version that the release replaces. ChosenServes means that the app was running a rollback's release already.
	From         string `json:"from,omitempty"`
	ChosenServes bool   `json:"chosen_serves,omitempty"`
	// Tried is what the job's pods have run, as far as a failure needs to know.
	Tried deploy.BuildsByTag `json:"tried_builds,omitempty"`
	// Shared completes the states of the rollouts.
	Shared workload.SharedFields `json:"shared_fields,omitempty"`
}

// New returns a release that a caller has sent.
func New(t *task.Task, request spec.Release) (task.Operation, error) {
	limits := judge.DefaultWaitLimits()
	if request.Base == "" {
		limits = request.Options().WaitLimits
	}
	r, err := load(t, limits)
	if err != nil {
		return nil, err
	}
	// A job of format 2 has no draft. Its request has a version, and its app had no config.
	if check := r.job.Record().Step(stepCheck); request.Sent == nil && request.Base == "" && check.Status == jobs.Succeeded {
		r.state.Version = request.Version
	}
	return r, r.planCheck(order{request: request, sent: request, needsLive: request.Base != "" || request.IfVersion != "",
		workOut: func(ctx context.Context, app *draft.App) (draft.Draft, error) {
			return app.Release(ctx, request, r.versionsOfJobs)
		}})
}

// NewConfigChange returns the release that a change of config calls for.
func NewConfigChange(t *task.Task, request spec.ConfigChange) (task.Operation, error) {
	r, err := load(t, judge.DefaultWaitLimits())
	if err != nil {
		return nil, err
	}
	return r, r.planCheck(order{sent: request, needsLive: true,
		workOut: func(ctx context.Context, app *draft.App) (draft.Draft, error) {
			return app.ChangeConfig(ctx, request, r.versionsOfJobs)
		}})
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
	r := &Release{job: t.Job(), task: t, app: t.Writer.App(limits), limits: limits}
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
	if r.onlyStoresConfig() {
		return "the config alone, since there is no release to give it to"
	}
	version := cmp.Or(r.request.Version, "no release chosen")
	if len(r.rollouts) == 0 && r.schedules != nil {
		return version + ", which has only schedules"
	}
	if !r.rolloutsHaveBegun() {
		return version + ", before any rollout"
	}
	return version + ", " + task.ReadySummary(work)
}

// timeout returns the longest of the process types' timeouts.
func (r *Release) timeout() (longest time.Duration) {
	if len(r.request.Processes) == 0 {
		return task.Seconds(r.limits.Timeout)
	}
	for _, request := range r.request.Processes {
		longest = max(longest, task.Seconds(request.WaitLimits.Timeout))
	}
	return longest
}
