package scheduler

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

// scale sets a process type's count. Up, it waits until the pods are ready;
// down, until the surplus ones are gone.
type scale struct {
	*task
	request spec.Scale
	written *appsv1.Deployment
}

func (s *scale) settle(context.Context) error { return nil }

func (s *scale) pursue(ctx context.Context) (*jobs.Failure, error) {
	if s.state.Rollout == nil {
		s.job.SetStage(stageApplying)
		if failure, err := s.act(ctx, s.request.Patience, nil, s.apply); failure != nil || err != nil {
			return failure, err
		}
		if s.written == nil {
			s.awaitsEnd = true
			s.job.Logf(jobs.Info, "there is no process type %s, so there is nothing to wait for", s.request.AppType)
			return nil, nil
		}
		if s.down() {
			grace := diagnose.GracePeriod(&s.written.Spec.Template.Spec) + diagnose.StuckAfter
			s.begin(fmt.Sprintf("%s to be down to %s", s.written.Name, podCount(s.request.Replicas)),
				budget{timeout: int64(s.request.Patience.Timeout) + int64(grace/time.Second), batches: 1})
		} else {
			s.begin(readyPods(s.request.Replicas, s.written.Name), budgetForTemplate(s.written, s.request.Patience.Timeout))
		}
		s.state.Rollout = rolloutOf(s.written)
		s.remember()
	}
	s.awaitsEnd = s.down()
	m := s.monitorRollout(s.state.Rollout, s.written, s.request.AppType, s.request.Patience)
	return m.await(ctx, func(now time.Time) outlook { return s.judge(m, now) })
}

func (s *scale) down() bool {
	return s.request.Replicas == 0 || s.request.Replicas < *s.state.ScaledFrom
}

func (s *scale) apply(ctx context.Context) (*diagnose.Cause, error) {
	live, cause, err := s.existing(ctx, s.request.AppType)
	if cause != nil && cause.Reason == diagnose.NotFound && s.request.Replicas == 0 {
		return nil, nil
	}
	if live == nil {
		return cause, err
	}
	if s.state.ScaledFrom == nil {
		s.state.ScaledFrom = new(watch.Replicas(live))
		s.remember()
	}
	// After the write, nothing else would tell a resumed job that it scales down.
	if s.down() {
		if err := s.job.Checkpoint(ctx); err != nil {
			return nil, err
		}
	}
	s.written, err = s.patch(ctx, live, fmt.Sprintf(`{"replicas":%d}`, s.request.Replicas))
	return nil, err
}

func (s *scale) judge(m *rolloutMonitor, now time.Time) (o outlook) {
	d, cause := m.deployment()
	if cause == nil && d.Replicas != s.request.Replicas {
		cause = interrupted("someone else, perhaps an autoscaler, set Deployment %s to %d replicas", d.Name, d.Replicas)
	}
	if cause != nil {
		o.progress = s.job.Record().Progress
		o.fail(cause, nil)
		return o
	}
	if !s.down() {
		return m.ready(now)
	}

	left := 0
	for _, each := range m.members {
		rs := m.view.ReplicaSets[each.Owner]
		finished := each.Ended && each.State != diagnose.Terminating
		if rs != nil && rs.Owner == d.UID && !finished && m.leaving(&o, each, now, s.request.IgnoreStuck) {
			left++
		}
	}
	o.progress.Desired = int(s.request.Replicas)
	o.met, o.byAbsence = left <= o.progress.Desired && d.Observed, true
	o.stage, o.pending = stageTerminating, podCount(left)+" left"
	return o
}
