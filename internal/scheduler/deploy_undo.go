package scheduler

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/assess"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/phrase"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

// cleanUp undoes a deploy that did not succeed, as far as it got. A Deployment
// that someone else has changed, or whose namespace is going, is left as it is.
func (d *deploy) cleanUp(ctx context.Context) error {
	d.dropContent()
	record := d.job.Record()
	notOurs := record.Error != nil && (record.Error.Reason == diagnose.Interrupted || record.Error.Reason == diagnose.NamespaceNotFound)
	if record.Verdict.Status == jobs.Succeeded || notOurs {
		return nil
	}
	return d.takeBack(ctx)
}

// takeBack restores or removes the Deployment, unless rollback is off or someone else has changed its template.
func (d *deploy) takeBack(ctx context.Context) error {
	record := d.job.Record()
	stoppedAtCheckpoint := d.state.Previous != nil && !d.recorder.mayHaveWritten
	if d.state.Rollout == nil && !stoppedAtCheckpoint && (d.request.Rollback || record.Verdict.Status == jobs.Canceled) {
		if err := ignoreFailure(d.deployment.FindLostWrite(ctx)); err != nil {
			return err
		}
	}
	if d.state.Rollout == nil || !d.request.Rollback {
		return nil
	}

	d.job.SetStage(stageRollingBack)
	if record.Error != nil {
		d.job.Logf(jobs.Error, "%s: %s", record.Error.Reason, record.Error.Message)
	}
	undo, plan := d.remove, "removing Deployment "+d.deployment.Name+", which this job made"
	if d.deployment.Replaced() {
		undo, plan = d.restore, "rolling back to "+d.state.Previous.Version()
	}
	timeout := seconds(d.request.Patience.Timeout)
	d.job.Logf(jobs.Info, "%s; waiting up to %s for that", plan, phrase.Seconds(timeout))
	if err := d.recorder.startCleanUp(ctx, timeout); err != nil {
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
		d.recorder.SaveSoon()
	}
	target := d.waiter.openRollout(d.request.AppType, d.request.Patience, d.state.Restored, written)
	err = d.waiter.forCleanUp(ctx, target, assess.RolledBack(*d.state.Restored), logPodStates(d.job), wakeReplicaSet(ctx, d.job, d.deployment))
	if failure := failureOf(err); failure != nil {
		return &diagnose.Cause{Reason: failure.Reason, Message: "the previous spec is back, but its pods are not ready: " + failure.Message}
	}
	return err
}

// remove deletes the Deployment of a first deploy, and waits until its pods are gone.
func (d *deploy) remove(ctx context.Context) error {
	if err := d.deployment.Remove(ctx); err != nil {
		return err
	}
	target := d.waiter.open(watch.ProcessType(d.request.Namespace, d.request.AppType), d.request.Patience)
	removed := assess.Removed(assess.Deleted{Deployments: []types.UID{d.state.Rollout.UID}}, assess.IgnoreStuck)
	// The Deployment is gone for good, so pods that are slow to stop do not fail the rollback.
	return ignoreFailure(d.waiter.forCleanUp(ctx, target, removed, logPodStates(d.job)))
}
