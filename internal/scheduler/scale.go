package scheduler

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/phrase"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// scale sets a process type's count. Up, it waits until the pods are ready; down,
// until the surplus ones are gone. A scale to the present count may be a repeat of
// either, and waits for both.
type scale struct {
	task    *task.Task
	request spec.Scale
	state   struct {
		task.Timing
		workload.DeploymentState
	}
	deployment *workload.Deployment
}

func newScale(t *task.Task, request spec.Scale) (task.Operation, error) {
	s := &scale{task: t, request: request}
	s.deployment = t.Writer.Deployment(request.AppType, request.WaitLimits, &s.state.DeploymentState)
	return s, t.Load(&s.state)
}

func (s *scale) Run(ctx context.Context) (err error) {
	var written *appsv1.Deployment
	if s.state.Rollout == nil {
		s.task.StartApplying(task.Seconds(s.request.WaitLimits.Timeout))
		if written, err = s.deployment.Scale(ctx, s.request.Replicas); err != nil {
			return err
		}
		if written == nil {
			return s.awaitLeftovers(ctx)
		}
		s.startDeadline(written)
	}

	rollout, stuck := *s.state.Rollout, assess.StuckPods(s.request.IgnoresStuck())
	rollout.Replicas = s.request.Replicas // If a webhook has changed the count, the scale has not worked.
	target := s.task.OpenRollout(ctx, s.deployment, written)
	switch {
	case s.isDown():
		_, err = s.task.AwaitVerdict(ctx, target, assess.ScaledDown(rollout, stuck))
	case s.isRepeat():
		_, err = s.task.AwaitVerdict(ctx, target, assess.ScaledAgain(rollout, stuck, time.Now(), s.request.WaitLimits), s.task.KeepExits(s.state.Rollout), s.task.LogReadyCount)
	default:
		_, err = s.task.AwaitVerdict(ctx, target, assess.ScaledUp(rollout, s.request.WaitLimits), s.task.KeepExits(s.state.Rollout), s.task.LogReadyCount)
	}
	return err
}

// awaitLeftovers ends a scale to 0 that finds no Deployment. The pods of one that was removed may still be there.
func (s *scale) awaitLeftovers(ctx context.Context) error {
	selector := appcache.ProcessType(s.request.Namespace, s.request.AppType)
	pods := slices.DeleteFunc(s.task.CachedPods(selector), func(pod *snapshot.Pod) bool { return !pod.Replicated })
	if len(pods) == 0 {
		warnOfMissingType(s.task, s.request.AppType)
		return nil
	}
	timeout := task.Seconds(s.request.WaitLimits.Timeout) + longestGracePeriod(pods) + diagnose.StuckAfter
	s.task.StartDeadline("the pods that "+s.deployment.Name+" has left to go", assess.TimeBudget{Timeout: timeout})
	_, err := s.task.AwaitVerdict(ctx, s.task.Open(selector, s.request.WaitLimits), assess.ScaledAway(pods, assess.StuckPods(s.request.IgnoresStuck())))
	return err
}

func (s *scale) startDeadline(written *appsv1.Deployment) {
	toStop := diagnose.GracePeriod(&written.Spec.Template.Spec) + diagnose.StuckAfter
	if s.isDown() {
		awaited := fmt.Sprintf("%s to be down to %s", written.Name, phrase.Pods(s.request.Replicas))
		s.task.StartDeadline(awaited, assess.TimeBudget{Timeout: task.Seconds(s.request.WaitLimits.Timeout) + toStop})
		return
	}
	budget := assess.TimeBudgetOf(written, s.request.WaitLimits.Timeout)
	if s.isRepeat() && assess.AnyLeaving(s.task.CachedPods(appcache.ProcessType(s.request.Namespace, s.request.AppType)), time.Now()) {
		budget.Timeout = max(budget.Timeout, toStop)
	}
	s.task.StartDeadline(task.PodsToBeReady(s.request.Replicas, written.Name), budget)
}

func (s *scale) isDown() bool {
	return s.request.Replicas == 0 || s.state.ScaledFrom != nil && s.request.Replicas < *s.state.ScaledFrom
}

func (s *scale) isRepeat() bool { return s.request.Replicas == *s.state.ScaledFrom }

func (s *scale) CleanUp(context.Context) error { return nil }

func (s *scale) Changes() string {
	if s.state.ScaledFrom == nil {
		return ""
	}
	what := fmt.Sprintf("set the replicas of %s from %d to %d, which is not undone", s.deployment.Name, *s.state.ScaledFrom, s.request.Replicas)
	return s.task.Change(s.state.Rollout != nil, what)
}

func (s *scale) Summary(work jobs.Work) string {
	if s.isDown() {
		return removalSummary(work)
	}
	return task.ReadySummary(work)
}
