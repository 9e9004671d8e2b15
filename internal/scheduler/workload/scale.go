package workload

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/phrase"
)

// Scale sets the count of replicas, and returns the Deployment as written. Scaling
// a Deployment that does not exist to 0 is no error, and returns nil.
func (d *Deployment) Scale(ctx context.Context, replicas int32) (*appsv1.Deployment, error) {
	written, err := retried(ctx, d.retry, func(ctx context.Context) (*appsv1.Deployment, error) {
		live, err := d.getUnscheduled(ctx)
		if err != nil {
			return nil, err
		}
		if d.state.ScaledFrom == nil {
			d.state.ScaledFrom = new(snapshot.Replicas(live))
		}
		// After the write, nothing else would tell a resumed job that it scales down.
		if err := d.writer.job.Save(ctx); err != nil {
			return nil, err
		}
		change := mergePatch{"spec": mergePatch{"replicas": replicas}}
		if replicas == *d.state.ScaledFrom && live.Status.Replicas < replicas {
			// The controller copies an annotation to the ReplicaSet, which makes one
			// that is backing off try again at once.
			change["metadata"] = d.stampPatch()
		}
		return d.patch(ctx, live, change, func(now *appsv1.Deployment) bool { return snapshot.Replicas(now) == replicas })
	})
	if replicas == 0 && judge.HasReason(err, judge.NotFound) {
		return nil, nil
	}
	return written, err
}

// Restart stamps the pod template with the job's id, which replaces all pods. It returns the Deployment as written.
func (d *Deployment) Restart(ctx context.Context) (*appsv1.Deployment, error) {
	return retried(ctx, d.retry, func(ctx context.Context) (*appsv1.Deployment, error) {
		live, err := d.getUnscheduled(ctx)
		if err != nil {
			return nil, err
		}
		if live.Spec.Paused {
			return nil, &judge.Failure{
				Reason: judge.Rejected, Message: fmt.Sprintf("Deployment %s is paused, so it would replace no pod", live.Name),
				Hint: "Resume it with kubectl rollout resume, or deploy it.",
			}
		}
		if !d.hasOwnStamp(live) {
			if snapshot.PaceOf(live).OnHold() {
				return nil, &judge.Failure{
					Reason: judge.Rejected, Fails: judge.AfterConfigGrace, Message: fmt.Sprintf("another job has left Deployment %s on hold", live.Name),
					Hint: "The podsvc that ran that job takes the hold back. If there is none, deploy the process type.",
				}
			}
			d.state.RestartedFrom = snapshot.TemplateHash(&live.Spec.Template)
		}
		if err := d.writer.job.Save(ctx); err != nil {
			return nil, err
		}
		change := mergePatch{"spec": mergePatch{"template": mergePatch{"metadata": d.stampPatch()}}}
		d.keepLastGood(live, change)
		return d.patch(ctx, live, change, d.hasOwnStamp)
	})
}

// getUnscheduled is getExisting for a change that makes no sense for a process type with a schedule.
func (d *Deployment) getUnscheduled(ctx context.Context) (*appsv1.Deployment, error) {
	live, err := d.getExisting(ctx)
	if judge.HasReason(err, judge.NotFound) && len(appcache.Schedules(d.writer.cluster.Cache, d.writer.namespace, d.AppType)) > 0 {
		return nil, &judge.Failure{
			Reason: judge.Rejected, Message: "process type " + d.AppType + " has a schedule, so it has no replicas, and each run gets a new pod",
			Hint: fmt.Sprintf(`Terminate it, or pause it: kubectl patch cronjob -n %s %s -p '{"spec": {"suspend": true}}'`, d.writer.namespace, d.Name),
		}
	}
	return live, err
}

// getExisting reads the Deployment, or returns a failure that says why there is none to change.
func (d *Deployment) getExisting(ctx context.Context) (*appsv1.Deployment, error) {
	cluster := d.writer.cluster
	live, err := d.get(ctx)
	if err == nil && cluster.Cache.Covers(live) && live.DeletionTimestamp == nil {
		return live, nil
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	if failure := d.writer.CheckNamespace(ctx); failure != nil {
		return nil, failure
	}
	return nil, &judge.Failure{
		Reason:  judge.NotFound,
		Message: fmt.Sprintf("there is no Deployment %s with the label %s%s", d.Name, cluster.Cache.LabelSelector(nil), d.writer.SuggestType(d.AppType)),
		Hint:    "Check app_type, or deploy that process type first.",
	}
}

// SuggestType returns the end of a message about a process type that the app lacks, which gives the nearest that it has, or "".
func (w Writer) SuggestType(appType string) string {
	cache := w.cluster.Cache
	others := appcache.Templates(cache, w.namespace, cache.Deployments(appcache.ProcessType(w.namespace, "")))
	delete(others, appType)
	return phrase.Suggestion(appType, slices.Sorted(maps.Keys(others)))
}

func (d *Deployment) stampPatch() mergePatch {
	return mergePatch{"annotations": mergePatch{judge.AnnotationJob: d.writer.jobID}}
}

// HoldsCount reports whether Apply has kept the count above the request's, so that Lower is still to be called.
// Kubernetes would otherwise stop the surplus old pods before it has tried a new one.
func (d *Deployment) HoldsCount() bool {
	return d.state.LowerTo != nil && d.state.Rollout.Replicas > *d.state.LowerTo
}

// Lower sets the count that Apply has held back, and returns the Deployment. A count that someone else has set meanwhile stays.
func (d *Deployment) Lower(ctx context.Context) (*appsv1.Deployment, error) {
	held, wanted := d.state.Rollout.Replicas, *d.state.LowerTo
	lowered := func(d *appsv1.Deployment) bool { return snapshot.Replicas(d) == wanted }
	return d.withWritten(ctx, func(ctx context.Context, live *appsv1.Deployment) (*appsv1.Deployment, error) {
		switch {
		case lowered(live):
			d.state.Rollout = assess.RolloutOf(live) // An earlier attempt got this far.
		case snapshot.Replicas(live) != held:
			d.state.LowerTo = nil
		default:
			change := mergePatch{"metadata": mergePatch{"resourceVersion": live.ResourceVersion}, "spec": mergePatch{"replicas": wanted}}
			return d.patch(ctx, live, change, lowered)
		}
		return live, nil
	})
}

// scaleBeforeRecreating comes before a write that gives a Deployment in the middle of a rollout the strategy Recreate. With that
// strategy, Kubernetes never gets past a change of the count while two ReplicaSets have pods. So this makes that change
// first, and has the attempt repeated until Kubernetes has acted on it.
func (d *Deployment) scaleBeforeRecreating(ctx context.Context, live, next *appsv1.Deployment) error {
	if recreates(live) || !recreates(next) || live.Status.Replicas == live.Status.UpdatedReplicas {
		return nil
	}
	if count := snapshot.Replicas(next); count != snapshot.Replicas(live) {
		if _, err := d.writePatch(ctx, live.UID, mergePatch{"spec": mergePatch{"replicas": count}}); err != nil {
			return err
		}
	} else if live.Status.ObservedGeneration >= live.Generation {
		return nil
	}
	return raced(apierrors.NewConflict(appsv1.Resource("deployments"), d.Name, errors.New("its controller has yet to act on the last write")))
}

func recreates(d *appsv1.Deployment) bool {
	return d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType
}
