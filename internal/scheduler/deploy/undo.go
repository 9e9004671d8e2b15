package deploy

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/phrase"
	"github.com/podsvc/podsvc/internal/scheduler/task"
)

// CleanUp undoes a deploy that did not succeed, as far as it got. A Deployment that
// someone else has changed, or whose namespace is going, only gets its usual pace back.
func (d *Deploy) CleanUp(ctx context.Context) error {
	d.dropContent()
	failure := d.task.Work().Error
	notOurs := failure != nil && (failure.Reason == judge.Interrupted || failure.Reason == judge.NamespaceNotFound)
	if d.task.Job().Record().Verdict.Status == jobs.Succeeded || notOurs {
		_, err := d.holder().ResetPace(ctx)
		return err
	}
	return d.TakeBack(ctx)
}

// TakeBack restores or removes the Deployment, unless rollback is off or someone else has changed its template.
// Where pods of this job stay, it sees to it that neither a later restore nor a later pod takes them for good ones.
func (d *Deploy) TakeBack(ctx context.Context) error {
	// A canary never stays. Where a restore would do more than remove it, ResetPace does just that.
	goesBack := d.request.Rollback || d.deployment.CanaryStandsBesidePrevious()
	stoppedAtCheckpoint := d.state.Previous != nil && !d.task.MayHaveWritten
	if d.state.Rollout == nil && !stoppedAtCheckpoint && (d.request.Rollback || d.state.Canary > 0 || d.task.Job().Record().Verdict.Status == jobs.Canceled) {
		if err := judge.IgnoreFailure(d.deployment.FindLostWrite(ctx)); err != nil {
			return err
		}
	}
	if d.state.Rollout == nil {
		return nil
	}
	d.state.Tried.AddRollout(d.task.CachedObjects(d.request.AppType), d.state.Rollout)
	undo := d.rollBack
	if !goesBack {
		undo = d.leave
	}
	if err := undo(ctx); err != nil {
		return err
	}
	if _, err := d.holder().ResetPace(ctx); err != nil {
		return err
	}
	if d.deployment.KeptPrevious() {
		if err := d.pinner().PinPresent(ctx); err != nil {
			return err
		}
	}
	if d.task.Work().Result.RolledBack {
		return nil
	}
	return judge.IgnoreFailure(d.deployment.MarkLastGood(ctx))
}

// leave is what remains to do when rollback is off. Kubernetes may still start pods of the previous template.
func (d *Deploy) leave(ctx context.Context) error {
	if err := d.task.StartCleanUp(ctx, task.Seconds(d.request.WaitLimits.Timeout)); err != nil {
		return err
	}
	return d.pinPrevious(ctx)
}

func (d *Deploy) pinner() Pinner { return Pinner{d.task, d.request.AppType, d.state.Tried} }

// pinPrevious pins the template that the job has replaced, if the job has run another build under its tag.
func (d *Deploy) pinPrevious(ctx context.Context) error {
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
func (d *Deploy) rollBack(ctx context.Context) error {
	if result := d.task.Work().Result; result.RolledBack || result.RollbackError != "" {
		return nil // An earlier leader got this far.
	}
	d.task.SetStage(task.StageRollingBack)
	if failure := d.task.Work().Error; failure != nil {
		d.task.Logf(jobs.Error, "%s", failure)
	}
	undo, plan := d.remove, "removing Deployment "+d.deployment.Name+", which this job made"
	if d.deployment.Replaced() {
		undo, plan = d.restore, "rolling back to "+d.state.Previous.Version()
	}
	timeout := task.Seconds(d.request.WaitLimits.Timeout)
	if d.recreates() {
		timeout += assess.TimeToStop(d.task.CachedPods(appcache.ProcessType(d.request.Namespace, d.request.AppType)))
	}
	d.task.Logf(jobs.Info, "%s; waiting up to %s for that", plan, phrase.Seconds(timeout))
	if err := d.task.StartCleanUp(ctx, timeout); err != nil {
		return err
	}

	err := undo(ctx)
	if failure := judge.FailureOf(err); failure != nil {
		why := failure.Error()
		d.task.Logf(jobs.Error, "the rollback failed: %s", why)
		d.task.SetResult(func(result *jobs.Result) { result.RollbackError = why })
		return nil
	}
	d.task.SetResult(func(result *jobs.Result) { result.RolledBack = err == nil })
	return err
}

// restore writes the previous spec back, and waits until its pods are ready.
func (d *Deploy) restore(ctx context.Context) (err error) {
	var written *appsv1.Deployment
	if d.state.Restored == nil {
		if err := d.pinPrevious(ctx); err != nil {
			return err
		}
		if d.request.Recreate && d.recreates() {
			if err := d.deployment.RenewPrevious(ctx); err != nil {
				return err
			}
		}
		if written, err = d.deployment.Restore(ctx); err != nil {
			return err
		}
		d.task.SaveSoon()
	}
	// Until the other pods are gone, the strategy must stay Recreate, even if a later job is waiting.
	if d.recreates() {
		err = d.task.AwaitCleanUp(ctx, d.task.OpenRollout(ctx, d.deployment, written).AwaitInFull(), assess.OldPodsGone(*d.state.Restored), d.task.LogPodStates())
	}
	if err == nil {
		target := d.task.OpenRollout(ctx, d.deployment, written)
		err = d.task.AwaitCleanUp(ctx, target, assess.RolledBack(*d.state.Restored, d.request.WaitLimits), d.task.LogPodStates())
	}
	if failure := judge.FailureOf(err); failure != nil {
		return &judge.Failure{Reason: failure.Reason, Message: "the previous spec is back, but its pods are not ready: " + failure.Message}
	}
	if previous := d.state.Previous; err == nil && previous.Unproved {
		return &judge.Failure{Reason: judge.NotFound, Message: "it is back on " + previous.Version() + ", which had not succeeded either: there is no earlier release to go back to"}
	}
	return err
}

// recreates reports whether the job has replaced pods that must never run twice.
func (d *Deploy) recreates() bool {
	return d.deployment.Replaced() && !d.deployment.KeptPrevious() &&
		(d.request.Recreate || d.state.Previous.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType)
}

// remove deletes the Deployment of a first deploy, and waits until its pods are gone.
func (d *Deploy) remove(ctx context.Context) error {
	if err := d.deployment.Remove(ctx); err != nil {
		return err
	}
	target := d.task.Open(appcache.ProcessType(d.request.Namespace, d.request.AppType), d.request.WaitLimits)
	removed := assess.Removed(assess.Deleted{Deployments: []types.UID{d.state.Rollout.UID}}, assess.IgnoreStuck)
	// The Deployment is gone for good, so pods that are slow to stop do not fail the rollback.
	return judge.IgnoreFailure(d.task.AwaitCleanUp(ctx, target, removed, d.task.LogPodStates()))
}
