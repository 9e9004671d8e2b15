package deploy

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/observe"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// Holder waits for a rollout that a job has written. Once a new pod that had been
// ready exits, it keeps the Deployment on hold until the new pods have been quiet.
type Holder struct {
	Task       *task.Task
	Deployment *workload.Deployment
	State      *workload.DeploymentState
	// Window is that of the job's watch, if it has one.
	Window time.Duration
	// Others is set if other process types roll out at the same time.
	Others Others
}

// Others are the process types that roll out beside one.
type Others interface {
	observe.Others
	// HearOfExits is told of each look at that one's pods.
	HearOfExits(*await.Look)
}

// Await waits for a goal of the rollout, which it makes anew after each hold. written is the last write's answer, or nil on resuming.
func (h Holder) Await(ctx context.Context, goalOf func(assess.Rollout) assess.Goal, written *appsv1.Deployment) (result *assess.Result, err error) {
	for hold := h.State.Pace != nil; ; hold = true {
		if hold {
			if written, err = h.liftOnceQuiet(ctx); err != nil {
				return nil, err
			}
		}
		goal := assess.UntilHoldIsDue(goalOf(*h.State.Rollout), *h.State.Rollout)
		if result, err = h.await(ctx, h.open(ctx, written), goal); err != nil || !result.WantsHold {
			return result, err
		}
	}
}

func (h Holder) liftOnceQuiet(ctx context.Context) (written *appsv1.Deployment, err error) {
	began, deadline := time.Now(), h.Task.Work().Deadline
	if err := h.holdUntilQuiet(ctx, nil); err != nil {
		return nil, err
	}
	if written, err = h.Deployment.Lift(ctx); err != nil {
		return nil, err
	}
	// The time on hold is not the pods' that have yet to start.
	if later := deadline.Add(time.Since(began)); later.After(h.Task.Work().Deadline) {
		h.Task.SetDeadline(later)
	}
	if snapshot.Replicas(written) > 0 {
		h.Task.Logf(jobs.Info, "the new pods have been quiet, so the rollout goes on")
	}
	h.Task.SaveSoon()
	return written, nil
}

// holdUntilQuiet waits until it is safe for the rollout to go on. If a new pod has exited, it sees to it that the Deployment is on hold meanwhile.
func (h Holder) holdUntilQuiet(ctx context.Context, written *appsv1.Deployment) error {
	safeToLift := func() assess.Goal { return assess.SafeToLift(*h.State.Rollout, h.Window, h.Deployment.Limits) }
	result, err := h.await(ctx, h.open(ctx, written), assess.UntilHoldIsDue(safeToLift(), *h.State.Rollout))
	if err == nil && result.WantsHold {
		if written, err = h.Deployment.Hold(ctx); err != nil {
			return err
		}
		h.Task.Logf(jobs.Warning, "a new pod has exited, so the rollout is on hold: no more old pods are stopped until the new ones have been quiet")
		_, err = h.await(ctx, h.open(ctx, written), safeToLift())
	}
	if err == nil {
		h.State.Rollout.NeedQuiet = false
	}
	return err
}

func (h Holder) open(ctx context.Context, written *appsv1.Deployment) *task.Target {
	target := h.Task.OpenRollout(ctx, h.Deployment, written)
	if h.Others != nil {
		target.Source.Others = h.Others
	}
	return target
}

func (h Holder) await(ctx context.Context, target *task.Target, goal assess.Goal, reporters ...await.Reporter) (*assess.Result, error) {
	if h.State.Expected.Known() {
		goal = assess.OnlyBuild(goal, h.State.Rollout.UID, h.State.Expected)
	}
	if h.Others != nil {
		reporters = append(reporters, h.Others.HearOfExits)
	}
	return h.Task.AwaitVerdict(ctx, target, goal, append(reporters, h.Task.KeepExits(h.State.Rollout), h.Task.LogReadyCount)...)
}

// TimeToRecreate returns how long the Deployment, as written, may wait for its present pods to stop before it starts a new one.
func (h Holder) TimeToRecreate(written *appsv1.Deployment) time.Duration {
	if written.Spec.Strategy.Type != appsv1.RecreateDeploymentStrategyType {
		return 0
	}
	return assess.TimeToStop(h.Task.CachedPods(appcache.ProcessType(h.Task.Namespace, h.Deployment.AppType)))
}

// ResetPace sees to it that a job which has its verdict leaves no hold behind. If that is refused, the leader keeps trying.
func (h Holder) ResetPace(ctx context.Context) (tookBack bool, err error) {
	if h.State.Pace == nil {
		return false, nil
	}
	if err := h.Task.StartCleanUp(ctx, task.Seconds(h.Deployment.Limits.Timeout)); err != nil {
		return false, err
	}
	tookBack, err = h.Deployment.ResetPace(ctx)
	if failure := judge.FailureOf(err); failure != nil {
		h.Task.Logf(jobs.Error, "Deployment %s cannot be given its usual strategy and minReadySeconds back, and podsvc keeps trying: %s", h.Deployment.Name, failure)
	}
	if tookBack && err == nil {
		h.Task.Logf(jobs.Warning, "the new pods have not proved themselves, so the job's change is taken out of the template of Deployment %s", h.Deployment.Name)
	}
	return tookBack && err == nil, judge.IgnoreFailure(err)
}
