package scheduler

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/scheduler/barepod"
	"github.com/podsvc/podsvc/internal/scheduler/deploy"
	"github.com/podsvc/podsvc/internal/scheduler/release"
	"github.com/podsvc/podsvc/internal/scheduler/task"
)

// The kinds of job.
const (
	KindDeploy    = deploy.Kind
	KindScale     = "scale"
	KindRestart   = "restart"
	KindTerminate = release.TerminateKind
	KindCreate    = "create"
	KindRun       = "run"
	KindWait      = "wait"
	KindRelease   = release.Kind
	KindRollback  = release.RollbackKind
	KindConfig    = release.ConfigKind
)

// kind is what the scheduler knows of one kind of job.
type kind struct {
	// open reads a job's request, and returns the operation that carries it out.
	open func(t *task.Task, input []byte) (task.Operation, error)
	// reasons are those for which it can fail, beside the ones that any job has.
	reasons []string
	// keepsReplaced means that its state holds the Deployments that it replaces, to roll back to.
	keepsReplaced bool
}

// kinds is the one place where a kind of job is registered.
func kinds() map[string]kind {
	starting := func(more ...string) []string {
		return append(more,
			judge.ImageNotFound, judge.ImagePullDenied, judge.ImagePullFailed, judge.StartFailed,
			judge.CrashLoop, judge.OOMKilled, judge.LivenessFailed, judge.StartupFailed, judge.HookFailed, judge.Evicted,
			judge.Unschedulable, judge.ConfigMissing, judge.MountFailed, judge.SandboxFailed, judge.ReadinessFailed,
			judge.QuotaExceeded,
		)
	}
	releasing := starting(judge.AlreadyExists, judge.ReleaseConflict, judge.NonZeroExit, judge.ImageChanged, judge.MetricFailed, judge.TerminationStuck,
		judge.NotFound, judge.HistoryUnreadable, judge.ConfigUnreadable)
	return map[string]kind{
		KindDeploy:    {open: from(newDeploy), keepsReplaced: true, reasons: starting(judge.AlreadyExists, judge.ReleaseConflict, judge.ImageChanged, judge.TerminationStuck)},
		KindRelease:   {open: from(release.New), keepsReplaced: true, reasons: slices.Clone(releasing)},
		KindConfig:    {open: from(release.NewConfigChange), keepsReplaced: true, reasons: slices.Clone(releasing)},
		KindRollback:  {open: from(release.NewRollback), keepsReplaced: true, reasons: starting(judge.AlreadyExists, judge.NotFound, judge.HistoryUnreadable, judge.ConfigUnreadable, judge.ReleaseConflict, judge.ImageChanged, judge.TerminationStuck)},
		KindCreate:    {open: from(barepod.NewCreate), reasons: starting(judge.AlreadyExists, judge.ReleaseConflict, judge.NonZeroExit)},
		KindRun:       {open: from(newRun), reasons: starting(judge.AlreadyExists, judge.NonZeroExit, judge.NotFound)},
		KindScale:     {open: from(newScale), reasons: starting(judge.NotFound, judge.TerminationStuck)},
		KindRestart:   {open: from(newRestart), reasons: starting(judge.NotFound, judge.TerminationStuck)},
		KindWait:      {open: from(newWait), reasons: starting(judge.NonZeroExit, judge.TerminationStuck)},
		KindTerminate: {open: from(newTerminate), reasons: []string{judge.TerminationStuck}},
	}
}

// from returns the open of a kind whose operation is made from a Request.
func from[Request any](newOperation func(*task.Task, Request) (task.Operation, error)) func(*task.Task, []byte) (task.Operation, error) {
	return func(t *task.Task, input []byte) (task.Operation, error) {
		var request Request
		if json.Unmarshal(input, &request) != nil {
			return nil, errors.New("the job's stored request cannot be read") // The decoder's own error could quote an env value.
		}
		return newOperation(t, request)
	}
}

// A deploy and a run are steps of a release too, so they are given their state.

func newDeploy(t *task.Task, request spec.Workload) (task.Operation, error) {
	var state deploy.State
	return deploy.New(t, request, &state, build.Build{}), t.Load(&state)
}

func newRun(t *task.Task, request spec.Workload) (task.Operation, error) {
	var state barepod.State
	if request.TTY {
		return barepod.NewConsole(t, request, &state), t.Load(&state)
	}
	return barepod.NewRun(t, request, &state), t.Load(&state)
}

// Outcomes returns, for each kind of job, every reason for which it can fail.
func Outcomes() map[string][]string {
	outcomes := map[string][]string{}
	for name, kind := range kinds() {
		outcomes[name] = append(kind.reasons, judge.TimedOut, judge.Interrupted, judge.Rejected, judge.NamespaceNotFound, jobs.ReasonInternal)
	}
	return outcomes
}
