// Package barepod has the operations that make one pod with no controller: a create, and the run of a one-off command.
package barepod

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// State is what a create or a run keeps to resume from. Its JSON is part of the record format.
type State struct {
	task.Timing
	workload.PodState
}

// barePod is what a create and a run have in common: one pod, which the job may remove again.
type barePod struct {
	task    *task.Task
	request spec.Workload
	state   *State
	pod     *workload.Pod
}

func newBarePod(t *task.Task, request spec.Workload, state *State) barePod {
	return barePod{task: t, request: request, state: state, pod: t.Writer.Pod(request, &state.PodState)}
}

// dropContent frees most of the request's memory, which nothing needs once the pod is written.
func (b *barePod) dropContent() {
	b.request = b.request.WithoutContent()
	b.pod.DropContent()
	b.task.DropInput()
}

// startCleanUp stores the verdict, with a deadline for the pod's removal.
func (b *barePod) startCleanUp(ctx context.Context) error {
	return b.task.StartCleanUp(ctx, task.Seconds(b.request.TerminationGrace)+diagnose.StuckAfter)
}

// remove deletes the pod if this job made it, and waits until it is gone or stuck. It reports whether it deleted one.
func (b *barePod) remove(ctx context.Context) (bool, error) {
	uid, err := b.pod.Delete(ctx)
	if failure := judge.FailureOf(err); failure != nil && uid != "" {
		b.task.Warn(judge.PodNotRemoved, "pod "+b.pod.Name+" could not be removed, and may still be running: "+failure.Message)
	}
	if err != nil || uid == "" {
		return false, judge.IgnoreFailure(err)
	}
	removed := assess.Removed(assess.Deleted{Pods: []types.UID{uid}}, assess.IgnoreStuck)
	return true, judge.IgnoreFailure(b.task.AwaitCleanUp(ctx, b.task.OpenPod(b.pod, nil), removed, b.task.LogPodChanges()))
}

// create makes one bare pod, and waits until it is ready or has finished with exit code 0.
type create struct{ barePod }

// NewCreate returns a create.
func NewCreate(t *task.Task, request spec.Workload) (task.Operation, error) {
	var state State
	return &create{newBarePod(t, request, &state)}, t.Load(&state)
}

func (c *create) Run(ctx context.Context) (err error) {
	var written *corev1.Pod
	if c.state.Pod == nil {
		c.task.SetStage(jobs.StageApplying)
		c.task.StartDeadline("pod "+c.pod.Name+" to be ready", task.TimeBudget(c.request))
		if written, err = c.pod.Create(ctx); err != nil {
			return err
		}
		c.task.SaveSoon()
	}
	c.dropContent()
	target := c.task.OpenPod(c.pod, written)
	result, err := c.task.AwaitVerdict(ctx, target, assess.PodReady(*c.state.Pod, task.Seconds(c.request.MinReady), c.request.WaitLimits))
	c.task.SetExitCode(result.ExitCode)
	return err
}

// CleanUp removes the pod of a canceled job. One that failed stays, to be looked at.
func (c *create) CleanUp(ctx context.Context) error {
	c.dropContent()
	if c.task.Job().Record().Verdict.Status != jobs.Canceled || !c.request.Rollback {
		return nil
	}
	if err := c.startCleanUp(ctx); err != nil {
		return err
	}
	removed, err := c.remove(ctx)
	c.task.SetResult(func(result *jobs.Result) { result.RolledBack = removed })
	return err
}

func (c *create) Changes() string {
	switch {
	case c.task.Work().Result.RolledBack:
		return "had created pod " + c.pod.Name
	case c.state.Pod != nil:
		return "had created pod " + c.pod.Name + ", which stays"
	case !c.request.Rollback && !c.task.Work().Deadline.IsZero():
		return "may have created pod " + c.pod.Name
	default:
		return ""
	}
}

func (c *create) Summary(work jobs.Work) string { return task.ReadySummary(work) }
