package scheduler

import (
	"cmp"
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/assess"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/phrase"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// deploy writes a release's env Secret and Deployment, and waits while Kubernetes
// rolls it out. If that fails or is canceled, it puts back what was there before.
type deploy struct {
	job        *jobs.Job
	recorder   *recorder
	waiter     *waiter
	request    spec.Workload
	state      *workload.DeploymentState
	deployment *workload.Deployment
	// env is set if the deploy is a release's step, which leaves the env Secret to the release.
	env *workload.EnvSecret
}

func newDeploy(t *parts, request spec.Workload) operation { return newDeployOf(t, request) }

func newDeployOf(t *parts, request spec.Workload) *deploy {
	state := &t.recorder.state.DeploymentState
	return &deploy{
		job: t.job, recorder: t.recorder, waiter: t.waiter, request: request, state: state,
		deployment: t.writer.Deployment(request.AppType, request.Patience, state),
	}
}

func (d *deploy) run(ctx context.Context) (err error) {
	var written *appsv1.Deployment
	// A job that is resumed after its write has the rollout in its checkpoint.
	if d.state.Rollout == nil {
		if written, err = d.apply(ctx); err != nil {
			return err
		}
	}
	d.dropContent()
	if d.deployment.HoldsCount() {
		if written, err = d.lowerCount(ctx, written); err != nil {
			return err
		}
	}
	if !d.recorder.state.Watching {
		if _, err = d.await(ctx, assess.RolledOut(*d.state.Rollout), written); err != nil || d.request.WatchSeconds == 0 {
			return err
		}
		d.noteRestarts()
	}
	_, err = d.waiter.watch(ctx, []watched{{d.request, *d.state.Rollout}}, assess.Window{Length: seconds(d.request.WatchSeconds)})
	return err
}

// noteRestarts checkpoints the restarts so far, for a watch to count from, whenever and wherever it begins.
func (d *deploy) noteRestarts() {
	d.state.Rollout.RestartsWhenReady = assess.RestartsOf(d.waiter.cachedPods(watch.ProcessType(d.request.Namespace, d.request.AppType)))
	d.recorder.SaveSoon()
}

// dropContent frees most of the request's memory, which nothing needs once the release is written.
func (d *deploy) dropContent() {
	d.request = d.request.WithoutContent()
	d.job.ReleaseInput()
}

// apply writes the release, and starts the deadline for its pods.
func (d *deploy) apply(ctx context.Context) (*appsv1.Deployment, error) {
	budget := assess.BudgetOfRequest(d.request)
	d.recorder.startApplying(budget.Total())
	applied, err := d.deployment.Apply(ctx, d.request, d.env)
	if err != nil {
		return nil, err
	}
	count := *cmp.Or(d.state.LowerTo, &d.state.Rollout.Replicas)
	if d.deployment.Replaced() {
		budget.Batches = assess.Batches(applied.Deployment, count)
	}
	d.recorder.startDeadline(podsToBeReady(count, d.deployment.Name+" "+d.request.Version), budget)
	for _, note := range applied.Notes {
		d.job.Logf(jobs.Info, "%s", note)
	}
	warnIfNoPods(d.job, d.state.Rollout)
	return applied.Deployment, nil
}

// lowerCount waits for the first new pod, and only then sets the lower count, which stops old pods.
func (d *deploy) lowerCount(ctx context.Context, written *appsv1.Deployment) (*appsv1.Deployment, error) {
	held, wanted := d.state.Rollout.Replicas, *d.state.LowerTo
	d.job.Logf(jobs.Info, "replicas stays at %d until a new pod is ready, so that a bad release stops no old one", held)
	result, err := d.await(ctx, assess.SafeToLower(*d.state.Rollout, wanted), written)
	if err != nil {
		return nil, err
	}
	if written, err = d.deployment.Lower(ctx); err != nil {
		return nil, err
	}
	switch count := snapshot.Replicas(written); {
	case count != wanted:
		d.job.Logf(jobs.Warning, "someone else has set replicas to %d, so it is not lowered to %d", count, wanted)
	case result.Cause != nil:
		d.job.Logf(jobs.Warning, "lowering replicas to %d now, because there is no room for a new pod: %s", wanted, result.Cause.Message)
	default:
		d.job.Logf(jobs.Info, "a new pod is ready; lowering replicas to %d", wanted)
	}
	d.recorder.SaveSoon()
	return written, nil
}

func (d *deploy) await(ctx context.Context, goal assess.Goal, written *appsv1.Deployment) (*assess.Result, error) {
	target := d.waiter.openRollout(d.request.AppType, d.request.Patience, d.state.Rollout, written)
	return d.waiter.forVerdict(ctx, target, goal, logReadyCount(d.job), wakeReplicaSet(ctx, d.job, d.deployment))
}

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

func (d *deploy) changes() string {
	written := "had written " + d.request.Version + " to Deployment " + d.deployment.Name
	switch {
	case d.state.Rollout != nil && d.request.Rollback:
		return written
	case d.state.Rollout != nil:
		return written + "; rollback is off, so Kubernetes goes on rolling it out"
	case !d.job.Record().Deadline.IsZero():
		return "had changed no Deployment, but may have written the release's env Secret"
	default:
		return ""
	}
}

func (d *deploy) summary(record *jobs.Record) string { return readySummary(record) }

func podsToBeReady(count int32, of string) string {
	return fmt.Sprintf("%s of %s to be ready", phrase.Pods(count), of)
}

func warnIfNoPods(job *jobs.Job, rollout *assess.Rollout) {
	if rollout.Replicas == 0 {
		job.Warn(diagnose.NoPodsStarted, "replicas is 0, which takes effect at once and starts no pod, so nothing has been tried: the release may not work")
	}
}
