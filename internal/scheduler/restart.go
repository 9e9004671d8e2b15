package scheduler

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// restart replaces a process type's pods, and waits until the new ones are ready.
type restart struct {
	job        *jobs.Job
	recorder   *recorder
	waiter     *waiter
	request    spec.Restart
	state      *workload.DeploymentState
	deployment *workload.Deployment
}

func newRestart(t *parts, request spec.Restart) operation {
	state := &t.recorder.state.DeploymentState
	return &restart{
		job: t.job, recorder: t.recorder, waiter: t.waiter, request: request, state: state,
		deployment: t.writer.Deployment(request.AppType, request.WaitLimits, state),
	}
}

func (r *restart) run(ctx context.Context) (err error) {
	var written *appsv1.Deployment
	if r.state.Rollout == nil {
		r.recorder.startApplying(seconds(r.request.WaitLimits.Timeout))
		if written, err = r.deployment.Restart(ctx); err != nil {
			return err
		}
		budget := assess.TimeBudgetOf(written, r.request.WaitLimits.Timeout)
		budget.Batches = assess.Batches(written, r.state.Rollout.Replicas)
		r.recorder.startDeadline(podsToBeReady(r.state.Rollout.Replicas, written.Name)+" again", budget)
		warnIfNoPods(r.job, r.state.Rollout)
	}
	target := r.waiter.openRollout(ctx, r.request.AppType, r.request.WaitLimits, r.deployment, written)
	_, err = r.waiter.forVerdict(ctx, target, assess.RolledOut(*r.state.Rollout, r.request.WaitLimits), logReadyCount(r.job))
	return err
}

func (r *restart) cleanUp(context.Context) error { return nil }

func (r *restart) changes() string {
	return r.recorder.change(r.state.Rollout != nil, "told Kubernetes to replace the pods of "+r.deployment.Name+", which is not undone")
}

func (r *restart) summary(record *jobs.Record) string { return readySummary(record) }
