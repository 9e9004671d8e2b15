package workload

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// NoCanary says why a process type gets no canary. Its values are part of the record format.
type NoCanary string

// The reasons for that. The zero value stands for a type that has one.
const (
	TypeIsNew    NoCanary = "new"
	NothingReady NoCanary = "nothing_ready"
	ScaledToZero NoCanary = "scaled_to_zero"
	PodsAreKept  NoCanary = "pods_kept"
	NoRoom       NoCanary = "no_room"
)

// WhyNoCanary returns why the process type serves nothing that a canary could stand beside, if so.
// If the cache shows a ready pod, or no Deployment, it makes no call.
func (d *Deployment) WhyNoCanary(ctx context.Context) (NoCanary, error) {
	why := func(objects snapshot.Snapshot) NoCanary {
		for _, live := range objects.Deployments {
			switch {
			case live.Name != d.Name || live.Deleting:
			case live.Replicas == 0:
				return ScaledToZero
			case !assess.HasReadyPod(objects, live.UID):
				return NothingReady
			default:
				return ""
			}
		}
		return TypeIsNew
	}
	if cached := why(d.cachedObjects()); cached == "" || cached == TypeIsNew {
		return cached, nil
	}
	objects, err := d.writer.App(d.Limits).Objects(ctx)
	return why(objects), err
}

// ApplyCanary is Apply for only so many new pods, with the Deployment on hold and at its present count.
// If that would start no pod, it writes nothing and returns why.
func (d *Deployment) ApplyCanary(ctx context.Context, request spec.Workload, env EnvSecret, pods int32) (written *appsv1.Deployment, whyNot NoCanary, err error) {
	if request.Replicas != nil {
		pods, request.Replicas = min(pods, *request.Replicas), nil
	}
	err = d.retry.do(ctx, func(ctx context.Context) (err error) {
		written, whyNot, err = d.updateToCanary(ctx, request, env, pods)
		return err
	})
	switch {
	case err != nil:
	case whyNot != "":
		*d.state = DeploymentState{}
	default:
		d.noteApplied(written)
	}
	return written, whyNot, err
}

func (d *Deployment) updateToCanary(ctx context.Context, request spec.Workload, env EnvSecret, pods int32) (*appsv1.Deployment, NoCanary, error) {
	live, err := d.get(ctx)
	if apierrors.IsNotFound(err) {
		return nil, TypeIsNew, nil
	}
	if err != nil {
		return nil, "", err
	}
	wanted := d.manifest(request)
	if err := d.checkAdoptable(live, wanted); err != nil {
		return nil, "", err
	}
	if d.hasOwnStamp(live) && d.state.Pace != nil {
		return live, "", nil // An earlier attempt got this far.
	}

	next := merge(live, wanted, request.Annotations)
	kept, err := d.prepare(ctx, request, live, next, env)
	if err != nil {
		return nil, "", err
	}
	if kept {
		return nil, PodsAreKept, nil
	}
	serving, _, err := d.earlierSets(ctx, live)
	if err != nil {
		return nil, "", err
	}
	d.state.Canary = max(min(pods, snapshot.Replicas(live)), 1)
	held := onHold(snapshot.PaceOf(next))
	held.Strategy = manifest.Rolling(intstr.FromInt32(d.state.Canary))
	d.state.Pace = d.noteOfPace(snapshot.PaceOf(next), held)
	d.state.Pace.GoBackTo = snapshot.TemplateHash(&withReleaseOf(live, serving).Spec.Template)
	if err := d.writer.job.Save(ctx); err != nil {
		return nil, "", err
	}
	applyNote(next, d.state.Pace)
	written, err := d.writer.deployments().Update(ctx, next, metav1.UpdateOptions{})
	written, err = d.unlessLanded(ctx, written, err, d.hasOwnStamp)
	return written, "", retryIfNotFound(err)
}

// SetCountOnHold gives the Deployment of a canary the request's count, unless an autoscaler sets that, or someone has set 0.
func (d *Deployment) SetCountOnHold(ctx context.Context, replicas int32) (applied Applied, err error) {
	applied.Deployment, err = d.withWritten(ctx, func(ctx context.Context, live *appsv1.Deployment) (*appsv1.Deployment, error) {
		count := snapshot.Replicas(live)
		if count == 0 {
			applied.Notes = []string{"someone has scaled the canary to 0 before it had proved itself, so replicas stays at 0"}
			return live, nil
		}
		wanted, notes, err := d.unlessAutoscaled(ctx, live, replicas)
		if applied.Notes = notes; err != nil || wanted == count {
			return live, err
		}
		note := *d.noteOn(live)
		if replicas < count {
			note.Set.Strategy = lowering(live, replicas)
		}
		d.state.Pace, d.state.Previous.Spec.Replicas, d.state.Rollout.Replicas = &note, &count, replicas
		if err := d.writer.job.Save(ctx); err != nil {
			return nil, err
		}
		change := pacePatch(note.Set, &note)
		change["spec"].(mergePatch)["replicas"] = replicas
		return d.writePatch(ctx, live.UID, change)
	})
	return applied, err
}

// CanaryStandsBesidePrevious reports whether the job's canary, if it still has one, has left the pods of the previous template to serve.
// It has not if those of a release that has failed were left in their place.
func (d *Deployment) CanaryStandsBesidePrevious() bool {
	previous, note := d.state.Previous, d.state.Pace
	return d.state.Canary > 0 && (note == nil || note.GoBackTo == "" || note.GoBackTo == previous.Template || previous.Pinned)
}
