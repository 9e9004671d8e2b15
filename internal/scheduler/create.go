package scheduler

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/assess"
)

// create makes one bare pod, and waits until it is ready or has finished with exit code 0.
type create struct{ barePod }

func newCreate(t *parts, request spec.Workload) operation { return &create{newBarePod(t, request)} }

func (c *create) run(ctx context.Context) (err error) {
	var written *corev1.Pod
	if c.state.Pod == nil {
		c.job.SetStage(stageApplying)
		c.recorder.startDeadline("pod "+c.pod.Name+" to be ready", timeBudgetOf(c.request))
		if written, err = c.pod.Create(ctx); err != nil {
			return err
		}
		c.recorder.SaveSoon()
	}
	c.dropContent()
	target := c.waiter.openPod(c.request, c.pod.Name, written)
	result, err := c.waiter.forVerdict(ctx, target, assess.PodReady(*c.state.Pod, seconds(c.request.MinReady), c.request.WaitLimits))
	setExitCode(c.job, result.ExitCode)
	return err
}

// cleanUp removes the pod of a canceled job. One that failed stays, to be looked at.
func (c *create) cleanUp(ctx context.Context) error {
	c.dropContent()
	if c.job.Record().Verdict.Status != jobs.Canceled || !c.request.Rollback {
		return nil
	}
	if err := c.startCleanUp(ctx); err != nil {
		return err
	}
	removed, err := c.remove(ctx)
	c.job.SetResult(func(result *jobs.Result) { result.RolledBack = removed })
	return err
}

func (c *create) changes() string {
	switch {
	case c.job.Record().Result.RolledBack:
		return "had created pod " + c.pod.Name
	case c.state.Pod != nil:
		return "had created pod " + c.pod.Name + ", which stays"
	case !c.request.Rollback && !c.job.Record().Deadline.IsZero():
		return "may have created pod " + c.pod.Name
	default:
		return ""
	}
}

func (c *create) summary(record *jobs.Record) string { return readySummary(record) }
