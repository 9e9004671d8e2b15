package scheduler

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

// deploy writes a release's env Secret and Deployment, and waits while Kubernetes rolls it out.
type deploy struct {
	*task
	request spec.Workload
	// written is the answer to this attempt's write, and notes what is worth logging of it.
	written *appsv1.Deployment
	notes   []string
}

func (d *deploy) name() string { return manifest.WorkloadName(d.namespace, d.request.AppType) }

func (d *deploy) pursue(ctx context.Context) (*jobs.Failure, error) {
	if d.state.Rollout == nil {
		d.job.SetStage(stageApplying)
		failure, err := d.act(ctx, d.request.Patience, d.typeLabels(d.request.AppType), d.withEnv(d.request, d.apply))
		if failure != nil || err != nil {
			return failure, err
		}
		b := budgetOf(d.request)
		if d.replaces(d.written.UID) {
			b.batches = batches(d.written)
		}
		d.begin(readyPods(watch.Replicas(d.written), d.name()+" "+d.request.Version), b)
		for _, note := range d.notes {
			d.job.Logf(jobs.Info, "%s", note)
		}
		d.state.Rollout = rolloutOf(d.written)
		d.remember()
	}
	m := d.monitorRollout(d.state.Rollout, d.written, d.request.AppType, d.request.Patience)
	d.written, d.request.Envs = nil, nil // A job may wait for long, and these are its bulk.
	return m.await(ctx, m.ready)
}

// replaces reports whether the Deployment was there before this job.
func (d *deploy) replaces(uid types.UID) bool {
	return d.state.Previous != nil && d.state.Previous.UID == uid
}

// apply needs no checkpoint before a first deploy: the stamp on a Deployment for
// which no previous spec is stored shows that this job made it.
func (d *deploy) apply(ctx context.Context) (*diagnose.Cause, error) {
	d.notes = nil
	if d.cache.Deployment(d.namespace, d.name()) == nil {
		if err := d.createNew(ctx); !apierrors.IsAlreadyExists(err) {
			return nil, err
		}
	}
	live, err := d.deployments().Get(ctx, d.name(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		if err = d.createNew(ctx); apierrors.IsAlreadyExists(err) {
			err = errRaced
		}
		return nil, err
	}
	if err != nil {
		return nil, err
	}
	if cause := d.unfit(live); cause != nil {
		return cause, nil
	}
	return nil, d.update(ctx, live)
}

func (d *deploy) createNew(ctx context.Context) (err error) {
	wanted := d.manifest.Deployment(d.request)
	listOwnAnnotations(wanted, d.request.Annotations)
	d.stamp(&wanted.Spec.Template.ObjectMeta)
	d.written, err = d.deployments().Create(ctx, wanted, metav1.CreateOptions{})
	return err
}

// unfit says why a Deployment that is in the way cannot be taken over.
func (d *deploy) unfit(live *appsv1.Deployment) *diagnose.Cause {
	cause := &diagnose.Cause{Reason: diagnose.AlreadyExists, Hint: "Remove that Deployment, or choose another app_type."}
	selector := d.manifest.Deployment(d.request).Spec.Selector
	switch {
	case !d.ours(live):
		cause.Message = fmt.Sprintf("Deployment %s exists, and lacks the label %s", live.Name, d.cache.LabelSelector(nil))
	case !equality.Semantic.DeepEqual(live.Spec.Selector, selector):
		cause.Message = fmt.Sprintf("Deployment %s has the selector %s, which cannot be changed to %s",
			live.Name, metav1.FormatLabelSelector(live.Spec.Selector), metav1.FormatLabelSelector(selector))
	case live.DeletionTimestamp != nil:
		cause.Message, cause.Patience = fmt.Sprintf("Deployment %s is still being deleted", live.Name), diagnose.GraceConfig
		cause.Hint = "Wait until it is gone; a pod or a finalizer is holding it."
	default:
		return nil
	}
	return cause
}

func (d *deploy) update(ctx context.Context, live *appsv1.Deployment) error {
	next := merged(live, d.manifest.Deployment(d.request), d.request.Annotations)
	if watch.Replicas(next) != watch.Replicas(live) {
		scaler, err := d.autoscaler(ctx, live.Name)
		if err != nil {
			return err
		}
		if scaler != "" {
			next.Spec.Replicas = live.Spec.Replicas
			d.notes = append(d.notes, "replicas is left to HorizontalPodAutoscaler "+scaler)
		}
	}

	if !d.stamped(&live.Spec.Template.ObjectMeta) {
		unchanged, err := d.unchanged(ctx, live, next)
		if err != nil {
			return err
		}
		if unchanged {
			d.notes = append(d.notes, "the pod template is unchanged and its pods are ready, so they are kept")
		} else {
			d.stamp(&next.Spec.Template.ObjectMeta)
		}
		// An earlier attempt that kept the template may have changed the rest already.
		if !d.replaces(live.UID) || d.state.Previous.Template != watch.TemplateHash(&live.Spec.Template) {
			d.state.Previous = previousOf(live, next)
			d.remember()
		}
		if err := d.job.Checkpoint(ctx); err != nil {
			return err
		}
	}

	var err error
	d.written, err = d.deployments().Update(ctx, next, metav1.UpdateOptions{})
	return raced(err)
}
