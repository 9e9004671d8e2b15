package workload

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// Applied is the Deployment that Apply has written, and what is worth logging about the write.
type Applied struct {
	Deployment *appsv1.Deployment
	Notes      []string
}

// Apply creates or updates the Deployment. It first writes the request's env Secret, unless written says that this is done.
func (d *Deployment) Apply(ctx context.Context, request spec.Workload, written *EnvSecret) (applied Applied, err error) {
	err = d.retry.do(ctx, func(ctx context.Context) error {
		write := func(env EnvSecret) (err error) {
			applied, err = d.createOrUpdate(ctx, request, env)
			return err
		}
		if written != nil {
			return write(*written)
		}
		return d.writer.withEnvSecret(ctx, request, envWrite{recorded: &d.recorded}, write)
	})
	if err == nil {
		d.noteApplied(applied.Deployment)
	}
	return applied, err
}

func (d *Deployment) noteApplied(written *appsv1.Deployment) {
	d.state.Rollout = assess.RolloutOf(written)
	if !build.IsPinned(imageOf(&written.Spec.Template)) {
		d.state.Expected = d.Build
	}
}

// Replaced reports whether the Deployment that the job has written was there before the job.
func (d *Deployment) Replaced() bool { return d.state.Previous.describes(d.state.Rollout.UID) }

// KeptPrevious reports whether the job has written the very template that a restore would.
func (d *Deployment) KeptPrevious() bool {
	return d.Replaced() && d.state.Rollout.Template == d.state.Previous.Template
}

// createOrUpdate saves no checkpoint before a first deploy: the stamp on a Deployment
// for which no previous spec is stored shows that this job made it.
func (d *Deployment) createOrUpdate(ctx context.Context, request spec.Workload, env EnvSecret) (Applied, error) {
	if d.writer.cluster.Cache.Deployment(d.writer.namespace, d.Name) == nil {
		if applied, err := d.create(ctx, request); !apierrors.IsAlreadyExists(err) {
			return applied, err
		}
	}
	live, err := d.get(ctx)
	if apierrors.IsNotFound(err) {
		applied, err := d.create(ctx, request)
		if apierrors.IsAlreadyExists(err) {
			err = raced(err)
		}
		return applied, err
	}
	if err != nil {
		return Applied{}, err
	}
	wanted := d.manifest(request)
	if err := d.checkAdoptable(live, wanted); err != nil {
		return Applied{}, err
	}
	return d.update(ctx, request, live, merge(live, wanted, request.Annotations), env)
}

func (d *Deployment) create(ctx context.Context, request spec.Workload) (Applied, error) {
	wanted := d.manifest(request)
	listOwnAnnotations(wanted, request.Annotations)
	d.writer.stamp(&wanted.Spec.Template.ObjectMeta)
	written, err := d.writer.deployments().Create(ctx, wanted, metav1.CreateOptions{})
	written, err = d.unlessLanded(ctx, written, err, d.hasOwnStamp)
	return Applied{Deployment: written}, err
}

// checkAdoptable returns why a Deployment that is in the way cannot be adopted, or nil.
func (d *Deployment) checkAdoptable(live, wanted *appsv1.Deployment) error {
	cache := d.writer.cluster.Cache
	failure := &judge.Failure{Reason: judge.AlreadyExists, Hint: "Remove that Deployment, or choose another app_type."}
	switch {
	case !cache.Covers(live):
		failure.Message = fmt.Sprintf("Deployment %s exists, and lacks the label %s", live.Name, cache.LabelSelector(nil))
	case !equality.Semantic.DeepEqual(live.Spec.Selector, wanted.Spec.Selector):
		failure.Message = fmt.Sprintf("Deployment %s has the selector %s, which cannot be changed to %s",
			live.Name, metav1.FormatLabelSelector(live.Spec.Selector), metav1.FormatLabelSelector(wanted.Spec.Selector))
	case live.DeletionTimestamp != nil:
		failure.Message, failure.Fails = fmt.Sprintf("Deployment %s is still being deleted", live.Name), judge.AfterConfigGrace
		failure.Hint = "Wait until it is gone; a pod or a finalizer is holding it."
	default:
		return nil
	}
	return failure
}

// update replaces live by next.
func (d *Deployment) update(ctx context.Context, request spec.Workload, live, next *appsv1.Deployment, env EnvSecret) (applied Applied, err error) {
	count, notes, err := d.unlessAutoscaled(ctx, live, snapshot.Replicas(next))
	if err != nil {
		return applied, err
	}
	next.Spec.Replicas, applied.Notes = &count, notes

	landed := d.hasOwnStamp
	// With the job's stamp on it, live is what an earlier attempt wrote, and the state is saved already.
	if !d.hasOwnStamp(live) {
		kept, err := d.prepare(ctx, request, live, next, env)
		if err != nil {
			return applied, err
		}
		if err := d.writer.job.Save(ctx); err != nil {
			return applied, err
		}
		if kept {
			landed = d.state.Previous.keptBy
			applied.Notes = append(applied.Notes, "the pods that serve have this very template and are ready, so they are kept")
		}
	}
	if d.state.LowerTo != nil {
		next.Spec.Replicas = live.Spec.Replicas
	}
	if err := d.scaleBeforeRecreating(ctx, live, next); err != nil {
		return applied, err
	}

	written, err := d.writer.deployments().Update(ctx, next, metav1.UpdateOptions{})
	applied.Deployment, err = d.unlessLanded(ctx, written, err, landed)
	return applied, retryIfNotFound(err)
}

// unlessAutoscaled returns the count that is wanted or, if an autoscaler sets that, the one of live with a note for the log.
func (d *Deployment) unlessAutoscaled(ctx context.Context, live *appsv1.Deployment, wanted int32) (count int32, notes []string, err error) {
	// An autoscaler does nothing while the count is 0.
	if count = snapshot.Replicas(live); count == wanted || count == 0 {
		return wanted, nil, nil
	}
	autoscaler, err := d.writer.cluster.Cache.LiveAutoscaler(ctx, d.writer.namespace, d.Name)
	if err != nil || autoscaler == "" {
		return wanted, nil, err
	}
	return count, []string{"replicas is left to HorizontalPodAutoscaler " + autoscaler}, nil
}

// prepare decides whether the pods that serve are kept, and gives next their template or the job's stamp.
// It notes what a rollback needs, which the cluster will no longer show after the write. Save that first.
func (d *Deployment) prepare(ctx context.Context, request spec.Workload, live, next *appsv1.Deployment, env EnvSecret) (keep bool, err error) {
	if err := d.checkDropped(ctx, live, next); err != nil {
		return false, err
	}
	servingSet, lastGoodSet, err := d.earlierSets(ctx, live)
	if err != nil {
		return false, err
	}
	serving := withReleaseOf(live, servingSet)
	// Pods that started from a Secret that has since been deleted may hold other values.
	if !env.madeByThisJob {
		if keep, err = d.canKeepPods(ctx, request, live, servingSet); err != nil {
			return false, err
		}
	}

	d.state.LowerTo = nil
	if keep {
		next.Spec.Template = serving.Spec.Template
	} else {
		d.writer.stamp(&next.Spec.Template.ObjectMeta)
		if count := snapshot.Replicas(next); count > 0 && count < snapshot.Replicas(live) && !request.Recreate {
			d.state.LowerTo = &count
		}
	}
	// An earlier attempt that kept the template may have changed the rest already.
	if !d.state.Previous.keptBy(live) {
		previous := previousOf(withReleaseOf(live, lastGoodSet), next)
		previous.Build = assess.ServingBuild(d.cachedObjects(), live.UID, previous.Template)
		previous.Unproved = !slices.Contains([]string{"", previous.Template}, lastGoodTemplate(live)) && lastGoodSet == nil
		if keep && servingSet != lastGoodSet {
			previous.Kept = snapshot.TemplateHash(&serving.Spec.Template)
		}
		d.state.Previous = previous
	}
	return keep, nil
}
