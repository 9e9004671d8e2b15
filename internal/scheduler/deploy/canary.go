package deploy

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// Canary is the first part of a deploy: a few new pods prove themselves beside all the old ones. RollOut goes on from there.
type Canary struct {
	*Deploy
	Pods   int32
	Window assess.Window
	// OneRestart is that of an assess.Canary.
	OneRestart bool
	// ReadMetrics is nil if the operator has no metric for the process type.
	ReadMetrics func(ctx context.Context, pods []string) []judge.Reading
}

// Prove starts the canary, calls onReady once its pods are all ready, and waits until they have passed.
// It returns why not, if the process type can have none.
func (c Canary) Prove(ctx context.Context, prepare Prepare, onReady func()) (whyNot workload.NoCanary, err error) {
	var written *appsv1.Deployment
	if c.state.Rollout == nil {
		if written, whyNot, err = c.start(ctx, prepare); err != nil || whyNot != "" {
			return whyNot, err
		}
	}
	tellIfReady := func(look *await.Look) {
		if look.Stage == assess.StageWatching {
			onReady()
		}
	}

	canary := c.judged()
	result, err := c.awaitProof(ctx, canary, written, tellIfReady)
	lacksRoom := func() bool { return judge.FailureOf(err) != nil && result.LacksRoom() }
	if lacksRoom() && result.PodsWithRoom > 0 {
		c.task.Warn(judge.NoCanary, "there is no room for all of the canary's pods, so only those that have found some are judged: "+result.Cause.Message)
		canary.Cramped = true
		c.startDeadline(canary)
		result, err = c.awaitProof(ctx, canary, nil, tellIfReady)
	}
	// The rollout may have room that the canary lacks, since it stops old pods.
	if lacksRoom() {
		c.task.Warn(judge.NoCanary, "there is no room for a new pod beside the old ones, so the rollout begins with no canary: "+result.Cause.Message)
		return workload.NoRoom, nil
	}
	if err == nil {
		c.state.Rollout.NeedQuiet = false
		c.task.SaveSoon()
	}
	return "", err
}

func (c Canary) start(ctx context.Context, prepare Prepare) (written *appsv1.Deployment, whyNot workload.NoCanary, err error) {
	c.task.StartApplying(task.TimeBudget(c.request).Total())
	// An earlier attempt may have written the canary, and then it has to be seen through.
	if c.state.Previous == nil {
		if whyNot, err = c.deployment.WhyNoCanary(ctx); err != nil || whyNot != "" {
			return nil, whyNot, err
		}
	}
	env, err := prepare(ctx)
	if err != nil {
		return nil, "", err
	}
	if written, whyNot, err = c.deployment.ApplyCanary(ctx, c.request, *env, c.Pods); err != nil || whyNot != "" {
		return nil, whyNot, err
	}
	c.state.Rollout.NewLiveness = c.newLiveness(written)
	c.startDeadline(c.judged())
	return written, "", nil
}

func (c Canary) judged() assess.Canary {
	return assess.Canary{
		Watched: Watched(c.request, c.state.Rollout), Window: c.Window, Pods: c.state.Canary, OneRestart: c.OneRestart, HasMetrics: c.ReadMetrics != nil,
	}
}

func (c Canary) startDeadline(canary assess.Canary) {
	allowed := canary.TimeAllowed(task.TimeBudget(c.request))
	c.task.StartDeadline(task.PodsToBeReady(c.state.Canary, c.deployment.Name+" "+c.request.Version)+" beside the old ones", assess.TimeBudget{Timeout: allowed})
	for _, line := range canary.Watch().Announce("no old pod is stopped, and the new ones have") {
		c.task.Logf(jobs.Info, "%s", line)
	}
}

func (c Canary) awaitProof(ctx context.Context, canary assess.Canary, written *appsv1.Deployment, reporter await.Reporter) (*assess.Result, error) {
	target := c.holder().open(ctx, written)
	target.ReadMetricsBy(c.ReadMetrics)
	return c.holder().await(ctx, target, assess.CanaryProved(canary), reporter)
}

// Guard judges a canary that has passed until stop is closed, and returns nil unless it fails first.
func (c Canary) Guard(ctx context.Context, stop <-chan struct{}) error {
	return c.task.WatchUntil(ctx, c.holder().open(ctx, nil), assess.CanaryUntilStopped(c.judged()), stop, c.task.KeepExits(c.state.Rollout))
}

// Confirm waits until a canary that has passed is quiet again, if one of its pods has exited since. It reports whether one had.
// It returns at once if stop is closed.
func (c Canary) Confirm(ctx context.Context, stop <-chan struct{}) (hadExited bool, err error) {
	canary, target := c.judged(), c.holder().open(ctx, nil)
	target.GiveUpAt(time.Now().Add(canary.TimeAllowed(task.TimeBudget(c.request))))
	err = c.task.WatchUntil(ctx, target, assess.CanaryStillQuiet(canary), stop, c.task.LogPodChanges(), c.task.KeepExits(c.state.Rollout))
	if hadExited = c.state.Rollout.NeedQuiet; hadExited && err == nil {
		c.state.Rollout.NeedQuiet = false
		c.task.SaveSoon()
	}
	return hadExited, err
}

// promote lets the rollout go on from a canary, at the request's count. It returns the Deployment as written.
func (d *Deploy) promote(ctx context.Context) (*appsv1.Deployment, error) {
	d.task.StartApplying(task.TimeBudget(d.request).Total())
	if d.request.NoWatch {
		d.state.Rollout.NewLiveness = 0
	}
	// A new leader may find that the canary has crashed since.
	if err := d.holder().holdUntilQuiet(ctx, nil); err != nil {
		return nil, err
	}
	if err := d.setCountOnHold(ctx); err != nil {
		return nil, err
	}
	written, err := d.deployment.Lift(ctx)
	if err != nil {
		return nil, err
	}
	d.state.Rollout.Replicas = snapshot.Replicas(written)
	d.startDeadline(written)
	return written, nil
}

func (d *Deploy) setCountOnHold(ctx context.Context) error {
	if d.request.Replicas == nil {
		return nil
	}
	applied, err := d.deployment.SetCountOnHold(ctx, *d.request.Replicas)
	if err != nil {
		return err
	}
	d.logNotes(applied.Notes)
	return d.holder().holdUntilQuiet(ctx, applied.Deployment)
}
