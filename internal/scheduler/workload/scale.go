package workload

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// Scale sets the count of replicas, and returns the Deployment as written. Scaling
// a Deployment that does not exist to 0 is no error, and returns nil.
func (d *Deployment) Scale(ctx context.Context, replicas int32) (written *appsv1.Deployment, err error) {
	err = d.retry.do(ctx, func(ctx context.Context) error {
		live, err := d.getExisting(ctx)
		if err != nil {
			return err
		}
		if d.state.ScaledFrom == nil {
			d.state.ScaledFrom = new(snapshot.Replicas(live))
		}
		// After the write, nothing else would tell a resumed job that it scales down.
		if err := d.writer.job.Save(ctx); err != nil {
			return err
		}
		change := mergePatch{"spec": mergePatch{"replicas": replicas}}
		if replicas == *d.state.ScaledFrom && live.Status.Replicas < replicas {
			// The controller copies an annotation to the ReplicaSet, which makes one
			// that is backing off try again at once.
			change["metadata"] = d.stampPatch()
		}
		written, err = d.patch(ctx, live, change, func(now *appsv1.Deployment) bool { return snapshot.Replicas(now) == replicas })
		return err
	})
	if replicas == 0 && judge.HasReason(err, judge.NotFound) {
		return nil, nil
	}
	return written, err
}

// Restart stamps the pod template with the job's id, which replaces all pods. It returns the Deployment as written.
func (d *Deployment) Restart(ctx context.Context) (written *appsv1.Deployment, err error) {
	err = d.retry.do(ctx, func(ctx context.Context) error {
		live, err := d.getExisting(ctx)
		if err != nil {
			return err
		}
		if live.Spec.Paused {
			return &judge.Failure{
				Reason: judge.Rejected, Message: fmt.Sprintf("Deployment %s is paused, so it would replace no pod", live.Name),
				Hint: "Resume it with kubectl rollout resume, or deploy it.",
			}
		}
		if err := d.writer.job.Save(ctx); err != nil {
			return err
		}
		change := mergePatch{"spec": mergePatch{"template": mergePatch{"metadata": d.stampPatch()}}}
		d.keepLastGood(live, change)
		written, err = d.patch(ctx, live, change, d.hasOwnStamp)
		return err
	})
	return written, err
}

// getExisting reads the Deployment, or returns the cause why there is none to change.
func (d *Deployment) getExisting(ctx context.Context) (*appsv1.Deployment, error) {
	cluster := d.writer.cluster
	live, err := d.get(ctx)
	if err == nil && cluster.Cache.Covers(live) && live.DeletionTimestamp == nil {
		return live, nil
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	if cause := d.writer.CheckNamespace(ctx); cause != nil {
		return nil, cause
	}
	return nil, &judge.Failure{
		Reason:  judge.NotFound,
		Message: fmt.Sprintf("there is no Deployment %s with the label %s", d.Name, cluster.Cache.LabelSelector(nil)),
		Hint:    "Check app_type, or deploy that process type first.",
	}
}

func (d *Deployment) stampPatch() mergePatch {
	return mergePatch{"annotations": mergePatch{judge.AnnotationJob: d.writer.jobID}}
}
