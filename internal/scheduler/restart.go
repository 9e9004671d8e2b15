package scheduler

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

// restart rolls a process type's pods by stamping their template with the job's id.
type restart struct {
	*task
	request spec.Restart
	written *appsv1.Deployment
}

func (r *restart) settle(context.Context) error { return nil }

func (r *restart) pursue(ctx context.Context) (*jobs.Failure, error) {
	if r.state.Rollout == nil {
		r.job.SetStage(stageApplying)
		if failure, err := r.act(ctx, r.request.Patience, nil, r.apply); failure != nil || err != nil {
			return failure, err
		}
		b := budgetForTemplate(r.written, r.request.Patience.Timeout)
		b.batches = batches(r.written)
		r.begin(readyPods(watch.Replicas(r.written), r.written.Name)+" again", b)
		r.state.Rollout = rolloutOf(r.written)
		r.remember()
	}
	m := r.monitorRollout(r.state.Rollout, r.written, r.request.AppType, r.request.Patience)
	return m.await(ctx, m.ready)
}

func (r *restart) apply(ctx context.Context) (*diagnose.Cause, error) {
	live, cause, err := r.existing(ctx, r.request.AppType)
	if live == nil {
		return cause, err
	}
	if live.Spec.Paused {
		return &diagnose.Cause{
			Reason: diagnose.Rejected, Message: fmt.Sprintf("Deployment %s is paused, so it would replace no pod", live.Name),
			Hint: "Resume it with kubectl rollout resume, or deploy it.",
		}, nil
	}
	r.written, err = r.patch(ctx, live, fmt.Sprintf(`{"template":{"metadata":{"annotations":{%q:%q}}}}`, manifest.AnnotationJob, r.id), false)
	return nil, err
}
