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
	// tookBack means that the job has ended on hold, and has put the earlier template back.
	tookBack bool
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
		budget.Batches, budget.OldPodsStop = assess.Batches(written, r.state.Rollout.Replicas), r.holder().TimeToRecreate(written)
		r.task.StartDeadline(task.PodsToBeReady(r.state.Rollout.Replicas, written.Name)+" again", budget)
		deploy.WarnIfNoPods(r.task, r.state.Rollout)
	}
	_, err = r.holder().Await(ctx, func(rollout assess.Rollout) assess.Goal { return assess.RolledOut(rollout, r.request.WaitLimits) }, written)
	return err
}

func (r *restart) holder() deploy.Holder {
	return deploy.Holder{Task: r.task, Deployment: r.deployment, State: &r.state.DeploymentState}
}

// CleanUp undoes only a restart that ends on hold. Kubernetes would go on to replace the pods that work by those that crash.
func (r *restart) CleanUp(ctx context.Context) (err error) {
	r.tookBack, err = r.holder().ResetPace(ctx)
	return err
}

func (r *restart) Changes() string {
	what := "told Kubernetes to replace the pods of " + r.deployment.Name
	if !r.tookBack {
		what += ", which is not undone"
	}
	return r.task.Change(r.state.Rollout != nil, what)
}

func (r *restart) Summary(work jobs.Work) string { return task.ReadySummary(work) }
