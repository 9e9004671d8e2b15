package workload

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/scheduler/assess"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

// Applied is the Deployment that Apply has written, and what is worth logging about the write.
type Applied struct {
	Deployment *appsv1.Deployment
	Notes      []string
}

// Apply writes a release's env Secret, and creates or updates the Deployment.
func (d *Deployment) Apply(ctx context.Context, request spec.Workload) (applied Applied, err error) {
	err = d.retry.do(ctx, func(ctx context.Context) error {
		return d.namespace.withEnvSecret(ctx, request, func(env envSecret) (err error) {
			applied, err = d.createOrUpdate(ctx, request, env)
			return err
		})
	})
	if err == nil {
		d.state.Rollout = assess.RolloutOf(applied.Deployment)
	}
	return applied, err
}

// Replaced reports whether the Deployment that the job has written was there before the job.
func (d *Deployment) Replaced() bool { return d.state.Previous.describes(d.state.Rollout.UID) }

// createOrUpdate saves no checkpoint before a first deploy: the stamp on a Deployment
// for which no previous spec is stored shows that this job made it.
func (d *Deployment) createOrUpdate(ctx context.Context, request spec.Workload, env envSecret) (Applied, error) {
	if d.namespace.cluster.Cache.Deployment(d.namespace.name, d.Name) == nil {
		if applied, err := d.create(ctx, request); !apierrors.IsAlreadyExists(err) {
			return applied, err
		}
	}
	live, err := d.get(ctx)
	if apierrors.IsNotFound(err) {
		applied, err := d.create(ctx, request)
		if apierrors.IsAlreadyExists(err) {
			err = errRaced
		}
		return applied, err
	}
	if err != nil {
		return Applied{}, err
	}
	wanted := d.namespace.cluster.Manifest.Deployment(request)
	if err := d.checkAdoptable(live, wanted); err != nil {
		return Applied{}, err
	}
	return d.update(ctx, live, merge(live, wanted, request.Annotations), env)
}

func (d *Deployment) create(ctx context.Context, request spec.Workload) (Applied, error) {
	wanted := d.namespace.cluster.Manifest.Deployment(request)
	listOwnAnnotations(wanted, request.Annotations)
	d.namespace.stamp(&wanted.Spec.Template.ObjectMeta)
	written, err := d.namespace.deployments().Create(ctx, wanted, metav1.CreateOptions{})
	return Applied{Deployment: written}, err
}

// checkAdoptable returns the cause why a Deployment that is in the way cannot be taken over, or nil.
func (d *Deployment) checkAdoptable(live, wanted *appsv1.Deployment) error {
	cache := d.namespace.cluster.Cache
	cause := &diagnose.Cause{Reason: diagnose.AlreadyExists, Hint: "Remove that Deployment, or choose another app_type."}
	switch {
	case !cache.Covers(live):
		cause.Message = fmt.Sprintf("Deployment %s exists, and lacks the label %s", live.Name, cache.LabelSelector(nil))
	case !equality.Semantic.DeepEqual(live.Spec.Selector, wanted.Spec.Selector):
		cause.Message = fmt.Sprintf("Deployment %s has the selector %s, which cannot be changed to %s",
			live.Name, metav1.FormatLabelSelector(live.Spec.Selector), metav1.FormatLabelSelector(wanted.Spec.Selector))
	case live.DeletionTimestamp != nil:
		cause.Message, cause.Fails = fmt.Sprintf("Deployment %s is still being deleted", live.Name), diagnose.AfterConfigGrace
		cause.Hint = "Wait until it is gone; a pod or a finalizer is holding it."
	default:
		return nil
	}
	return cause
}

// update replaces live by next, after saving what a rollback needs.
func (d *Deployment) update(ctx context.Context, live, next *appsv1.Deployment, env envSecret) (applied Applied, err error) {
	if snapshot.Replicas(next) != snapshot.Replicas(live) {
		autoscaler, err := d.autoscaler(ctx)
		if err != nil {
			return applied, err
		}
		if autoscaler != "" {
			next.Spec.Replicas = live.Spec.Replicas
			applied.Notes = append(applied.Notes, "replicas is left to HorizontalPodAutoscaler "+autoscaler)
		}
	}

	// With the job's stamp on it, live is what an earlier attempt wrote, and Previous is saved already.
	if !d.namespace.stamped(&live.Spec.Template.ObjectMeta) {
		keep, err := d.canKeepPods(ctx, live, next, env)
		if err != nil {
			return applied, err
		}
		if keep {
			next.Spec.Template = live.Spec.Template
			applied.Notes = append(applied.Notes, "the pod template is unchanged and its pods are ready, so they are kept")
		} else {
			d.namespace.stamp(&next.Spec.Template.ObjectMeta)
		}
		// An earlier attempt that kept the template may have changed the rest already.
		if !d.state.Previous.describes(live.UID) || d.state.Previous.Template != snapshot.TemplateHash(&live.Spec.Template) {
			d.state.Previous = previousOf(live, next)
		}
		if err := d.namespace.job.Save(ctx); err != nil {
			return applied, err
		}
	}

	applied.Deployment, err = d.namespace.deployments().Update(ctx, next, metav1.UpdateOptions{})
	return applied, retryIfNotFound(err)
}

// autoscaler returns the name of a HorizontalPodAutoscaler that targets the Deployment, or "".
func (d *Deployment) autoscaler(ctx context.Context) (string, error) {
	list, err := d.namespace.cluster.Client.AutoscalingV2().HorizontalPodAutoscalers(d.namespace.name).List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	for i := range list.Items {
		if target := list.Items[i].Spec.ScaleTargetRef; target.Kind == "Deployment" && target.Name == d.Name {
			return list.Items[i].Name, nil
		}
	}
	return "", nil
}
