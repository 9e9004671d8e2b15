package scheduler

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/scheduler/deploy"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// restart replaces a process type's pods, and waits until the new ones are ready.
type restart struct {
	task    *task.Task
	request spec.Restart
	state   struct {
		task.Timing
		workload.DeploymentState
	}
	deployment *workload.Deployment
}

func newRestart(t *task.Task, request spec.Restart) (task.Operation, error) {
	r := &restart{task: t, request: request}
	r.deployment = t.Writer.Deployment(request.AppType, request.WaitLimits, &r.state.DeploymentState)
	return r, t.Load(&r.state)
}

func (r *restart) Run(ctx context.Context) (err error) {
	var written *appsv1.Deployment
	if r.state.Rollout == nil {
		r.task.StartApplying(task.Seconds(r.request.WaitLimits.Timeout))
		if written, err = r.deployment.Restart(ctx); err != nil {
			return err
		}
		budget := assess.TimeBudgetOf(written, r.request.WaitLimits.Timeout)
		budget.Batches = assess.Batches(written, r.state.Rollout.Replicas)
		r.task.StartDeadline(task.PodsToBeReady(r.state.Rollout.Replicas, written.Name)+" again", budget)
		deploy.WarnIfNoPods(r.task, r.state.Rollout)
	}
	target := r.task.OpenRollout(ctx, r.deployment, written)
	_, err = r.task.AwaitVerdict(ctx, target, assess.RolledOut(*r.state.Rollout, r.request.WaitLimits), r.task.KeepExits(r.state.Rollout), r.task.LogReadyCount)
	return err
}

func (r *restart) CleanUp(context.Context) error { return nil }

func (r *restart) Changes() string {
	return r.task.Change(r.state.Rollout != nil, "told Kubernetes to replace the pods of "+r.deployment.Name+", which is not undone")
}

func (r *restart) Summary(work jobs.Work) string { return task.ReadySummary(work) }
