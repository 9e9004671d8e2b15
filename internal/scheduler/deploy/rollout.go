package deploy

import (
	"cmp"
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/task"
)

// RollOut writes the Deployment or goes on from its canary, and waits until its pods are ready.
func (d *Deploy) RollOut(ctx context.Context, prepare Prepare) (err error) {
	var written *appsv1.Deployment
	// A job that is resumed after its write has the rollout in its checkpoint.
	switch {
	case d.state.Rollout == nil:
		written, err = d.apply(ctx, prepare)
	case d.state.Canary > 0:
		written, err = d.promote(ctx)
	}
	if err != nil {
		return err
	}
	d.dropContent()
	if d.deployment.HoldsCount() {
		if written, err = d.lowerCount(ctx, written); err != nil {
			return err
		}
	}
	if !d.state.Watching {
		_, err = d.holder().Await(ctx, func(rollout assess.Rollout) assess.Goal { return assess.RolledOut(rollout, d.request.WaitLimits) }, written)
	}
	return err
}

// apply writes the Deployment, and starts the deadline for its pods.
func (d *Deploy) apply(ctx context.Context, prepare Prepare) (*appsv1.Deployment, error) {
	d.task.StartApplying(task.TimeBudget(d.request).Total())
	env, err := prepare(ctx)
	if err != nil {
		return nil, err
	}
	applied, err := d.deployment.Apply(ctx, d.request, env)
	if err != nil {
		return nil, err
	}
	if !d.request.NoWatch {
		d.state.Rollout.NewLiveness = d.newLiveness(applied.Deployment)
	}
	d.startDeadline(applied.Deployment, applied.Notes...)
	return applied.Deployment, nil
}

// startDeadline gives the pods of a Deployment that has just been written their time, and logs the notes on that write.
func (d *Deploy) startDeadline(written *appsv1.Deployment, notes ...string) {
	budget, count := task.TimeBudget(d.request), *cmp.Or(d.state.LowerTo, &d.state.Rollout.Replicas)
	if d.deployment.Replaced() {
		budget.Batches, budget.OldPodsStop = assess.Batches(written, count), d.holder().TimeToRecreate(written)
	}
	d.task.StartDeadline(task.PodsToBeReady(count, d.deployment.Name+" "+d.request.Version), budget)
	d.logNotes(notes)
	WarnIfNoPods(d.task, d.state.Rollout)
}

func (d *Deploy) logNotes(notes []string) {
	for _, note := range notes {
		d.task.Logf(jobs.Info, "%s", note)
	}
}

func (d *Deploy) newLiveness(written *appsv1.Deployment) int32 {
	if !d.deployment.Replaced() || d.state.Previous.Unproved {
		return assess.NewLiveness(written, nil, snapshot.Snapshot{}, time.Now())
	}
	objects := d.task.CachedObjects(d.request.AppType)
	return assess.NewLiveness(written, &d.state.Previous.Spec.Template, objects, time.Now())
}

// lowerCount waits for the first new pod, and only then sets the lower count, which stops old pods.
func (d *Deploy) lowerCount(ctx context.Context, written *appsv1.Deployment) (*appsv1.Deployment, error) {
	held, wanted := d.state.Rollout.Replicas, *d.state.LowerTo
	d.task.Logf(jobs.Info, "replicas stays at %d until a new pod is ready, so that a bad release stops no old one", held)
	result, err := d.holder().Await(ctx, func(rollout assess.Rollout) assess.Goal {
		return assess.SafeToLower(rollout, wanted, d.request.WaitLimits)
	}, written)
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
		d.task.Logf(jobs.Warning, "someone else has set replicas to %d, so it is not lowered to %d", count, wanted)
	case result.Cause != nil:
		d.task.Logf(jobs.Warning, "lowering replicas to %d now, because there is no room for a new pod: %s", wanted, result.Cause.Message)
	default:
		d.task.Logf(jobs.Info, "a new pod is ready; lowering replicas to %d", wanted)
	}
	d.task.SaveSoon()
	return written, nil
}

// WarnIfNoPods warns of a rollout that proves nothing.
func WarnIfNoPods(t *task.Task, rollout *assess.Rollout) {
	if rollout.Replicas == 0 {
		t.Warn(judge.NoPodsStarted, "replicas is 0, which takes effect at once and starts no pod, so nothing has been tried: the release may not work")
	}
}
