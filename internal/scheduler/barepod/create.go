package barepod

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/scheduler/task"
)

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
