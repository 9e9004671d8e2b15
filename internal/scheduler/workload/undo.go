package workload

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// FindLostWrite looks for a write of Apply's that landed although the job never got the
// answer. If there was one, the state has its Rollout afterwards.
func (d *Deployment) FindLostWrite(ctx context.Context) error {
	return d.retry.do(ctx, func(ctx context.Context) error {
		live, err := d.get(ctx)
		if err != nil {
			return ignoreGone(err)
		}
		if d.hasOwnStamp(live) || d.state.Previous.keptBy(live) {
			d.state.Rollout = assess.RolloutOf(live)
		}
		return nil
	})
}

// annotationRestoredBy holds the id of the job that has renewed a template.
const annotationRestoredBy = "podsvc.io/restored-by"

// RenewPrevious makes the template that a restore writes differ from that of the pods which it had, as a restart would.
// Even with the strategy Recreate, Kubernetes would otherwise start pods beside those, while they are still stopping.
func (d *Deployment) RenewPrevious(ctx context.Context) error {
	previous := d.state.Previous
	metav1.SetMetaDataAnnotation(&previous.Spec.Template.ObjectMeta, annotationRestoredBy, d.writer.jobID)
	previous.Template = snapshot.TemplateHash(&previous.Spec.Template)
	return d.writer.job.Save(ctx)
}

// Restore writes the previous spec back, and returns the Deployment as written.
func (d *Deployment) Restore(ctx context.Context) (*appsv1.Deployment, error) {
	written, err := retried(ctx, d.retry, func(ctx context.Context) (*appsv1.Deployment, error) {
		live, unchanged, err := d.getWritten(ctx)
		switch previous := d.state.Previous; {
		case err != nil:
			return nil, err
		case unchanged:
			restored := previous.restoreOver(live, d.state)
			if usual, pace := snapshot.PaceOf(restored), d.paceOfRestore(live, restored); !equality.Semantic.DeepEqual(usual, pace) {
				applyNote(restored, d.noteOfPace(usual, pace))
			}
			if err := d.scaleBeforeRecreating(ctx, live, restored); err != nil {
				return nil, err
			}
			written, err := d.writer.deployments().Update(ctx, restored, metav1.UpdateOptions{})
			written, err = d.unlessLanded(ctx, written, err, func(now *appsv1.Deployment) bool {
				return now.Generation > live.Generation && snapshot.TemplateHash(&now.Spec.Template) == previous.Template
			})
			return written, retryIfNotFound(err)
		case live != nil && snapshot.TemplateHash(&live.Spec.Template) == previous.Template:
			return live, nil // An earlier attempt got this far.
		default:
			return nil, d.changedByOthers()
		}
	})
	if err == nil {
		d.state.Restored = assess.RolloutOf(written)
		// If someone else has put the template back, the job's hold is still in place.
		if !snapshot.PaceOf(written).OnHold() {
			d.state.Pace = snapshot.PaceNoteOf(written)
		}
	}
	return written, err
}

// paceOfRestore returns the pace at which live is to become restored.
func (d *Deployment) paceOfRestore(live, restored *appsv1.Deployment) snapshot.Pace {
	pace, count, all := snapshot.PaceOf(restored), snapshot.Replicas(restored), intstr.FromString("100%")
	oldPods, available := live.Status.Replicas-live.Status.UpdatedReplicas, live.Status.AvailableReplicas
	switch {
	case recreates(restored) || d.KeptPrevious():
	case recreates(live):
		pace.Strategy = live.Spec.Strategy
	case d.CanaryStandsBesidePrevious() && snapshot.PaceOf(live).OnHold() && available > 0 && available < count:
		// Kubernetes would keep a canary in the place of each old pod that is not ready.
		pace.Strategy = manifest.Rolling(all)
		pace.Strategy.RollingUpdate.MaxUnavailable = &all
	case oldPods > 0 && count > snapshot.Replicas(live):
		// Kubernetes shares a change of the count among the ReplicaSets, so the failed one would get most of a large surge.
	case oldPods > 0 && count < snapshot.Replicas(live):
		pace.Strategy = lowering(live, count)
	case count-oldPods > assess.Surge(restored, count):
		pace.Strategy = manifest.Rolling(all)
	}
	return pace
}

// Remove deletes the Deployment that a first deploy has made.
func (d *Deployment) Remove(ctx context.Context) error {
	return d.retry.do(ctx, func(ctx context.Context) error {
		switch live, unchanged, err := d.getWritten(ctx); {
		case live == nil:
			return err
		case !unchanged:
			return d.changedByOthers()
		default:
			return ignoreGone(d.writer.deployments().Delete(ctx, d.Name, deleteOptions(live.UID)))
		}
	})
}

// getWritten reads the Deployment that the job has written, or nil if that is gone,
// and reports whether it still has the job's template.
func (d *Deployment) getWritten(ctx context.Context) (live *appsv1.Deployment, unchanged bool, err error) {
	live, err = d.get(ctx)
	if apierrors.IsNotFound(err) || err == nil && live.UID != d.state.Rollout.UID {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	template := &live.Spec.Template
	return live, d.state.Rollout.Follow(live.Generation, snapshot.TemplateHash(template), snapshot.ShapeHash(template)), nil
}

func (d *Deployment) changedByOthers() error {
	return assess.Interrupted("someone else changed or removed Deployment %s, so it was left as it is", d.Name)
}
