// Package deploy writes one process type's env Secret and Deployment, and waits while Kubernetes
// rolls it out. If that fails or is canceled, it puts back what was there before.
package deploy

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// Kind is that of a deploy's job.
const Kind = "deploy"

// State is what a deploy keeps to resume from. Its JSON is part of the record format.
type State struct {
	task.Timing
	workload.DeploymentState
	// Tried is what the job's pods have run, as far as a failure needs to know, and Pulled what its tag check has found.
	Tried  BuildsByTag `json:"tried_builds,omitempty"`
	Pulled BuildsByTag `json:"pulled_builds,omitempty"`
}

// Deploy is the task.Operation that brings one process type to a version.
type Deploy struct {
	// Others are those of a Holder.
	Others Others

	task       *task.Task
	request    spec.Workload
	state      *State
	deployment *workload.Deployment
}

// New returns a deploy. ran is the build that the request's image stands for, if its version is known to have run before.
func New(t *task.Task, request spec.Workload, state *State, ran build.Build) *Deploy {
	d := &Deploy{task: t, request: request, state: state, deployment: t.Writer.Deployment(request.AppType, request.WaitLimits, &state.DeploymentState)}
	d.deployment.Build = ran
	return d
}

func (d *Deploy) holder() Holder {
	return Holder{Task: d.task, Deployment: d.deployment, State: &d.state.DeploymentState, Window: task.Seconds(d.request.WatchSeconds), Others: d.Others}
}

// Prepare is what comes before the Deployment's write. It returns nil to leave the env Secret to the deploy.
type Prepare func(context.Context) (*workload.EnvSecret, error)

// Run checks the version against the history, rolls it out, and watches it.
func (d *Deploy) Run(ctx context.Context) error {
	if err := d.RollOut(ctx, d.checkVersion); err != nil || d.request.WatchSeconds == 0 && d.state.Rollout.NewLiveness == 0 {
		return err
	}
	return d.task.Watch(ctx, assess.Window{Length: task.Seconds(d.request.WatchSeconds)}, Watched(d.request, d.state.Rollout))
}

// checkVersion keeps a deploy from changing a version of the history.
func (d *Deploy) checkVersion(ctx context.Context) (*workload.EnvSecret, error) {
	if err := d.deployment.CheckVersion(ctx, d.request); err != nil {
		return nil, err
	}
	return nil, CheckTag(ctx, d.task, d.request, d.deployment.Build, &d.state.Pulled)
}

// Watched returns one process type of a watch, from what was asked for and what was written.
func Watched(request spec.Workload, rollout *assess.Rollout) assess.Watched {
	return assess.Watched{
		AppType: request.AppType, Rollout: *rollout, Limits: request.WaitLimits, LivenessProbes: []*corev1.Probe{request.Probes.Liveness},
	}
}

// dropContent frees most of the request's memory, which nothing needs once the Deployment is written.
func (d *Deploy) dropContent() {
	d.request = d.request.WithoutContent()
	d.task.DropInput()
}

// Changes implements task.Operation.
func (d *Deploy) Changes() string {
	written := "had written " + d.request.Version + " to Deployment " + d.deployment.Name
	switch {
	case d.state.Rollout != nil && d.request.Rollback:
		return written
	case d.state.Rollout != nil:
		return written + "; rollback is off, so Kubernetes goes on rolling it out"
	case !d.task.Work().Deadline.IsZero():
		return "had changed no Deployment, but may have written the release's env Secret"
	default:
		return ""
	}
}

// Summary implements task.Operation.
func (d *Deploy) Summary(work jobs.Work) string { return task.ReadySummary(work) }
