package scheduler

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/assess"
	"github.com/podsvc/podsvc/internal/scheduler/await"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/phrase"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// deploy writes a release's env Secret and Deployment, and waits while Kubernetes
// rolls it out. If that fails or is canceled, it puts back what was there before.
type deploy struct {
	job        *jobs.Job
	journal    *journal
	waiter     waiter
	request    spec.Workload
	state      *workload.DeploymentState
	deployment *workload.Deployment
}

func newDeploy(t *tools, request spec.Workload) operation {
	state := &t.journal.state.DeploymentState
	return &deploy{t.job, t.journal, t.waiter, request, state, t.writer.Deployment(request.AppType, request.Patience, state)}
}

func (d *deploy) run(ctx context.Context) (err error) {
	var written *appsv1.Deployment
	if d.state.Rollout == nil {
		if written, err = d.apply(ctx); err != nil {
			return err
		}
	}
	d.request.Envs = nil // A job may wait for long, and these are its bulk.
	pods := d.waiter.rollout(d.request.AppType, d.request.Patience, d.state.Rollout, written)
	_, err = d.waiter.forVerdict(ctx, pods, assess.RolledOut(*d.state.Rollout), logReadyCount(d.job))
	return err
}

// apply writes the release, and starts the deadline for its pods.
func (d *deploy) apply(ctx context.Context) (*appsv1.Deployment, error) {
	d.job.SetStage(stageApplying)
	applied, err := d.deployment.Apply(ctx, d.request)
	if err != nil {
		return nil, err
	}
	budget := assess.BudgetOfRequest(d.request)
	if d.deployment.Replaced() {
		budget.Batches = assess.Batches(applied.Deployment)
	}
	d.journal.startDeadline(podsToBeReady(d.state.Rollout.Replicas, d.deployment.Name+" "+d.request.Version), budget)
	for _, note := range applied.Notes {
		d.job.Logf(jobs.Info, "%s", note)
	}
	return applied.Deployment, nil
}

// cleanUp undoes a deploy that did not succeed, as far as it got. A Deployment
// that someone else has taken over is left as they made it.
func (d *deploy) cleanUp(ctx context.Context) error {
	record := d.job.Record()
	takenOver := record.Error != nil && record.Error.Reason == diagnose.Interrupted
	if record.Verdict.Status == jobs.Succeeded || !d.request.Rollback || takenOver {
		return nil
	}
	if d.state.Rollout == nil {
		if err := ignoreFailure(d.deployment.FindLostWrite(ctx)); err != nil || d.state.Rollout == nil {
			return err
		}
	}

	d.job.SetStage(stageRollingBack)
	if record.Error != nil {
		d.job.Logf(jobs.Error, "%s: %s", record.Error.Reason, record.Error.Message)
	}
	undo, plan := d.remove, "removing Deployment "+d.deployment.Name+", which this job made"
	if d.deployment.Replaced() {
		undo, plan = d.restore, "rolling back to "+d.state.Previous.Version()
	}
	d.job.Logf(jobs.Info, "%s", plan)
	if err := d.journal.startCleanUp(ctx, seconds(d.request.Patience.Timeout)); err != nil {
		return err
	}

	err := undo(ctx)
	if failure := failureOf(err); failure != nil {
		why := failure.Reason + ": " + failure.Message
		d.job.Logf(jobs.Error, "the rollback failed: %s", why)
		d.job.SetResult(func(result *jobs.Result) { result.RollbackError = why })
		return nil
	}
	d.job.SetResult(func(result *jobs.Result) { result.RolledBack = err == nil })
	return err
}

// restore writes the previous spec back, and waits until its pods are ready.
func (d *deploy) restore(ctx context.Context) (err error) {
	var written *appsv1.Deployment
	if d.state.Restored == nil {
		if written, err = d.deployment.Restore(ctx); err != nil {
			return err
		}
		d.journal.saveSoon()
	}
	pods := d.waiter.rollout(d.request.AppType, d.request.Patience, d.state.Restored, written)
	err = d.waiter.forCleanUp(ctx, pods, assess.RolledBack(*d.state.Restored), logPodStates(d.job))
	if failure, ok := errors.AsType[*await.Failure](err); ok {
		return &diagnose.Cause{Reason: failure.Cause.Reason, Message: "the previous spec is back, but its pods are not ready: " + failure.Cause.Message}
	}
	return err
}

// remove deletes the Deployment of a first deploy, and waits until its pods are gone.
func (d *deploy) remove(ctx context.Context) error {
	if err := d.deployment.Remove(ctx); err != nil {
		return err
	}
	pods := d.waiter.selected(watch.ProcessType(d.request.Namespace, d.request.AppType), d.request.Patience)
	removed := assess.Removed(assess.Deleted{Deployments: []types.UID{d.state.Rollout.UID}}, assess.IgnoreStuck)
	// The Deployment is gone for good, so pods that are slow to stop do not fail the rollback.
	return ignoreFailure(d.waiter.forCleanUp(ctx, pods, removed, logPodStates(d.job)))
}

func (d *deploy) summary(record *jobs.Record) string { return readySummary(record) }

func podsToBeReady(count int32, of string) string {
	return fmt.Sprintf("%s of %s to be ready", phrase.Pods(count), of)
}
