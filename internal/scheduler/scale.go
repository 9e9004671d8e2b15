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

// nudgeTime is how long a ReplicaSet that has been nudged gets to try again.
const nudgeTime = 3 * time.Second

// scale sets a process type's count. Up, it waits until the pods are ready;
// down, until the surplus ones are gone. The present count may be a repeat of
// either, and waits for both.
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
		s.open()
		s.state.Rollout = rolloutOf(s.written)
		s.remember()
	}
	s.awaitsEnd = s.down()
	m := s.monitorRollout(s.state.Rollout, s.written, s.request.AppType, s.request.Patience)
	if m.scaling = true; s.repeat() {
		m.refusalsFrom = time.Now().Add(nudgeTime)
	}
	return m.await(ctx, func(now time.Time) outlook { return s.judge(m, now) })
}

func (s *scale) open() {
	grace := int64((diagnose.GracePeriod(&s.written.Spec.Template.Spec) + diagnose.StuckAfter) / time.Second)
	if s.down() {
		s.begin(fmt.Sprintf("%s to be down to %s", s.written.Name, podCount(s.request.Replicas)),
			budget{timeout: int64(s.request.Patience.Timeout) + grace, batches: 1})
		return
	}
	b := budgetForTemplate(s.written, s.request.Patience.Timeout)
	if s.repeat() && s.makingRoom(s.typeLabels(s.request.AppType), time.Now()) {
		b.timeout = max(b.timeout, grace)
	}
	s.begin(readyPods(s.request.Replicas, s.written.Name), b)
}

func (s *scale) down() bool {
	return s.request.Replicas == 0 || s.request.Replicas < *s.state.ScaledFrom
}

func (s *scale) repeat() bool { return s.request.Replicas == *s.state.ScaledFrom }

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
	lacksPods := s.repeat() && live.Status.Replicas < s.request.Replicas
	s.written, err = s.patch(ctx, live, fmt.Sprintf(`{"replicas":%d}`, s.request.Replicas), lacksPods)
	return nil, err
}

// keeps returns how many pods a Deployment goes on having. A rollout that is stuck has its surge too.
func keeps(view *watch.View, d *watch.Deployment) int {
	var sets, pods int
	for _, rs := range view.ReplicaSets {
		if rs.Owner == d.UID && rs.Active() {
			sets, pods = sets+1, pods+int(rs.Replicas)
		}
	}
	if sets > 1 && d.Replicas > 0 {
		return pods
	}
	return int(d.Replicas)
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
		if o = m.ready(now); !o.met || !s.repeat() || o.progress.Terminating == 0 {
			return o
		}
		o = outlook{}
	}

	left := 0
	for _, each := range m.members {
		rs := m.view.ReplicaSets[each.Owner]
		finished := each.Ended && each.State != diagnose.Terminating
		if rs == nil || rs.Owner != d.UID || finished || !s.down() && !rs.Active() {
			continue
		}
		if m.leaving(&o, each, now, s.request.IgnoreStuck) {
			left++
		}
	}
	o.progress.Desired = int(s.request.Replicas)
	o.met, o.byAbsence = left <= keeps(m.view, d) && d.Observed, true
	o.stage, o.pending = stageTerminating, podCount(left)+" left"
	return o
}
