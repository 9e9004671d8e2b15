package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/phrase"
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
		deployment: t.writer.Deployment(request.AppType, request.WaitLimits, state),
	}
}

func (d *deploy) run(ctx context.Context) error {
	if err := d.rollOut(ctx); err != nil || d.request.WatchSeconds == 0 && d.state.Rollout.NewLiveness == 0 {
		return err
	}
	return d.waiter.watch(ctx, assess.Window{Length: seconds(d.request.WatchSeconds)}, watchedOf(d.request, d.state.Rollout))
}

// rollOut is all of a deploy but its watch.
func (d *deploy) rollOut(ctx context.Context) (err error) {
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
		_, err = d.await(ctx, assess.RolledOut(*d.state.Rollout, d.request.WaitLimits), written)
	}
	return err
}

// dropContent frees most of the request's memory, which nothing needs once the release is written.
func (d *deploy) dropContent() {
	d.request = d.request.WithoutContent()
	d.job.ReleaseInput()
}

// apply writes the release, and starts the deadline for its pods.
func (d *deploy) apply(ctx context.Context) (*appsv1.Deployment, error) {
	budget := timeBudgetOf(d.request)
	d.recorder.startApplying(budget.Total())
	if err := d.checkVersion(ctx); err != nil {
		return nil, err
	}
	applied, err := d.deployment.Apply(ctx, d.request, d.env)
	if err != nil {
		return nil, err
	}
	if !d.request.NoWatch {
		d.state.Rollout.NewLiveness = d.newLiveness(applied.Deployment)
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

func (d *deploy) newLiveness(written *appsv1.Deployment) int32 {
	if !d.deployment.Replaced() || d.state.Previous.Unproved {
		return assess.NewLiveness(written, nil, snapshot.Snapshot{}, time.Now())
	}
	objects := d.waiter.cachedObjects(d.request.Namespace, d.request.AppType)
	return assess.NewLiveness(written, &d.state.Previous.Spec.Template, objects, time.Now())
}

// lowerCount waits for the first new pod, and only then sets the lower count, which stops old pods.
func (d *deploy) lowerCount(ctx context.Context, written *appsv1.Deployment) (*appsv1.Deployment, error) {
	held, wanted := d.state.Rollout.Replicas, *d.state.LowerTo
	d.job.Logf(jobs.Info, "replicas stays at %d until a new pod is ready, so that a bad release stops no old one", held)
	result, err := d.await(ctx, assess.SafeToLower(*d.state.Rollout, wanted, d.request.WaitLimits), written)
	if err != nil {
		return nil, err
	}
	before := *d.state.Rollout
	if written, err = d.deployment.Lower(ctx); err != nil {
		return nil, err
	}
	d.state.Rollout.Exits, d.state.Rollout.NewLiveness = before.Exits, before.NewLiveness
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
	target := d.waiter.openRollout(ctx, d.request.AppType, d.request.WaitLimits, d.deployment, written)
	return d.waiter.forVerdict(ctx, target, d.ofExpectedBuild(goal), logReadyCount(d.job))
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
		job.Warn(judge.NoPodsStarted, "replicas is 0, which takes effect at once and starts no pod, so nothing has been tried: the release may not work")
	}
}

// timeBudgetOf returns the time that a request's pods get to become ready.
func timeBudgetOf(w spec.Workload) assess.TimeBudget {
	return assess.TimeBudget{
		Timeout: seconds(w.WaitLimits.Timeout), ProbeDelay: seconds(w.Probes.InitialDelay),
		StartupProbe: assess.StartupTime(w.Probes.Startup), MinReady: seconds(w.MinReady),
	}
}
