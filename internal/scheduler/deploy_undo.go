package scheduler

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/phrase"
)

// cleanUp undoes a deploy that did not succeed, as far as it got. A Deployment
// that someone else has changed, or whose namespace is going, is left as it is.
func (d *deploy) cleanUp(ctx context.Context) error {
	d.dropContent()
	record := d.job.Record()
	notOurs := record.Error != nil && (record.Error.Reason == judge.Interrupted || record.Error.Reason == judge.NamespaceNotFound)
	if record.Verdict.Status == jobs.Succeeded || notOurs {
		return nil
	}
	return d.takeBack(ctx)
}

// takeBack restores or removes the Deployment, unless rollback is off or someone else has changed its template.
// Where pods of this job stay, it sees to it that neither a later restore nor a later pod takes them for good ones.
func (d *deploy) takeBack(ctx context.Context) error {
	stoppedAtCheckpoint := d.state.Previous != nil && !d.recorder.mayHaveWritten
	if d.state.Rollout == nil && !stoppedAtCheckpoint && (d.request.Rollback || d.job.Record().Verdict.Status == jobs.Canceled) {
		if err := judge.IgnoreFailure(d.deployment.FindLostWrite(ctx)); err != nil {
			return err
		}
	}
	if d.state.Rollout == nil {
		return nil
	}
	d.recorder.state.Tried.addRollout(d.waiter.cachedObjects(d.request.Namespace, d.request.AppType), d.state.Rollout)
	undo := d.rollBack
	if !d.request.Rollback {
		undo = d.leave
	}
	if err := undo(ctx); err != nil {
		return err
	}
	if d.deployment.KeptPrevious() {
		if err := d.pinner().pinPresent(ctx); err != nil {
			return err
		}
	}
	if d.job.Record().Result.RolledBack {
		return nil
	}
	return judge.IgnoreFailure(d.deployment.MarkLastGood(ctx))
}

// leave is what remains to do when rollback is off. Kubernetes may still start pods of the previous template.
func (d *deploy) leave(ctx context.Context) error {
	if err := d.recorder.startCleanUp(ctx, seconds(d.request.WaitLimits.Timeout)); err != nil {
		return err
	}
	return d.pinPrevious(ctx)
}

func (d *deploy) pinner() pinner { return pinner{d.waiter, d.request.AppType, d.recorder.state.Tried} }

// pinPrevious pins the template that the job has replaced, if the job has run another build under its tag.
func (d *deploy) pinPrevious(ctx context.Context) error {
	if !d.deployment.Replaced() || d.deployment.KeptPrevious() {
		return nil
	}
	previous, image := d.state.Previous, d.state.Previous.Image()
	serving, err := d.pinner().buildToPin(ctx, previous.Version(), image, previous.Build)
	if err != nil || !serving.Known() && !previous.Pinned {
		return err
	}
	pinned, err := d.deployment.PinPrevious(ctx, serving)
	return d.pinner().report(image, serving, pinned, err)
}

// rollBack undoes the job's write, and gives the job the result of that.
func (d *deploy) rollBack(ctx context.Context) error {
	record := d.job.Record()
	d.job.SetStage(stageRollingBack)
	if record.Error != nil {
		d.job.Logf(jobs.Error, "%s: %s", record.Error.Reason, record.Error.Message)
	}
	undo, plan := d.remove, "removing Deployment "+d.deployment.Name+", which this job made"
	if d.deployment.Replaced() {
		undo, plan = d.restore, "rolling back to "+d.state.Previous.Version()
	}
	timeout := seconds(d.request.WaitLimits.Timeout)
	d.job.Logf(jobs.Info, "%s; waiting up to %s for that", plan, phrase.Seconds(timeout))
	if err := d.recorder.startCleanUp(ctx, timeout); err != nil {
		return err
	}

	err := undo(ctx)
	if failure := judge.FailureOf(err); failure != nil {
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
		if err := d.pinPrevious(ctx); err != nil {
			return err
		}
		if written, err = d.deployment.Restore(ctx); err != nil {
			return err
		}
		d.recorder.SaveSoon()
	}
	target := d.waiter.openRollout(ctx, d.request.AppType, d.request.WaitLimits, d.deployment, written)
	err = d.waiter.forCleanUp(ctx, target, assess.RolledBack(*d.state.Restored, d.request.WaitLimits), logPodStates(d.job))
	if failure := judge.FailureOf(err); failure != nil {
		return &judge.Failure{Reason: failure.Reason, Message: "the previous spec is back, but its pods are not ready: " + failure.Message}
	}
	if previous := d.state.Previous; err == nil && previous.Unproved {
		return &judge.Failure{Reason: judge.NotFound, Message: "it is back on " + previous.Version() + ", which had not succeeded either: there is no earlier release to go back to"}
	}
	return err
}

// remove deletes the Deployment of a first deploy, and waits until its pods are gone.
func (d *deploy) remove(ctx context.Context) error {
	if err := d.deployment.Remove(ctx); err != nil {
		return err
	}
	target := d.waiter.open(appcache.ProcessType(d.request.Namespace, d.request.AppType), d.request.WaitLimits)
	removed := assess.Removed(assess.Deleted{Deployments: []types.UID{d.state.Rollout.UID}}, assess.IgnoreStuck)
	// The Deployment is gone for good, so pods that are slow to stop do not fail the rollback.
	return judge.IgnoreFailure(d.waiter.forCleanUp(ctx, target, removed, logPodStates(d.job)))
}
