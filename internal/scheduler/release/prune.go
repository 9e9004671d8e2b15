package release

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// removeReplaced removes what a release that has succeeded has no more use for, and waits for its pods to go.
func (r *Release) removeReplaced(ctx context.Context) error {
	var deleted assess.Deleted
	if err := r.removeEarlierForms(ctx, &deleted); err != nil {
		return err
	}
	if err := r.pruneOtherTypes(ctx, &deleted); err != nil || len(deleted.Deployments) == 0 {
		return err
	}
	// The Deployments are gone for good, so pods that are slow to stop are no failure.
	target := r.task.Open(appcache.ProcessType(r.request.Namespace, ""), r.request.Options().WaitLimits)
	return judge.IgnoreFailure(r.task.AwaitCleanUp(ctx, target, assess.Removed(deleted, assess.IgnoreStuck)))
}

// removeEarlierForms removes the Deployment of a type that has a schedule now, and the CronJob of one that is always running now.
func (r *Release) removeEarlierForms(ctx context.Context, deleted *assess.Deleted) error {
	running := r.task.CachedVersions()
	for _, process := range r.request.Processes {
		var earlier string
		var err error
		_, wasRunning := running[process.AppType]
		switch {
		case process.Schedule != "" && wasRunning:
			var uids []types.UID
			uids, err = r.task.Writer.RemoveDeployment(ctx, process.AppType)
			earlier, deleted.Deployments = "Deployment", append(deleted.Deployments, uids...)
		case process.Schedule == "" && len(appcache.Schedules(r.task.Cluster.Cache, r.request.Namespace, process.AppType)) > 0:
			earlier, err = "CronJob", r.task.Writer.Schedule(process.AppType, process.WaitLimits).Remove(ctx)
		default:
			continue
		}
		if failure := judge.FailureOf(err); failure != nil {
			r.task.Warn(judge.NotPruned, "the "+earlier+" of "+process.AppType+" could not be removed, and goes on with its earlier version: "+failure.Message)
		} else if err != nil {
			return err
		} else {
			r.task.Logf(jobs.Info, "removing the %s that %s had before %s", earlier, process.AppType, r.request.Version)
		}
	}
	return nil
}

// pruneOtherTypes removes the types that the release does not name, or warns that they stay.
func (r *Release) pruneOtherTypes(ctx context.Context, deleted *assess.Deleted) error {
	cache, namespace := r.task.Cluster.Cache, r.request.Namespace
	live := appcache.Templates(cache, namespace, cache.Deployments(appcache.ProcessType(namespace, "")))
	var described []string
	for _, appType := range slices.Sorted(maps.Keys(live)) {
		switch {
		case r.request.Process(appType) != nil:
			continue
		case !r.request.Prune:
			described = append(described, appType+" stays on "+live[appType].Version)
			continue
		}
		var state workload.TerminationState
		_, err := r.task.Writer.Terminate(ctx, spec.Terminate{Namespace: namespace, AppType: appType}, &state)
		if failure := judge.FailureOf(err); failure != nil {
			r.task.Warn(judge.NotPruned, "process type "+appType+" could not be removed, and stays on "+live[appType].Version+": "+failure.Message)
			continue
		}
		if err != nil {
			return err
		}
		r.task.Logf(jobs.Info, "removing process type %s, which %s does not name", appType, r.request.Version)
		deleted.Deployments, deleted.Pods = append(deleted.Deployments, state.Deleted.Deployments...), append(deleted.Pods, state.Deleted.Pods...)
	}
	if len(described) > 0 {
		r.task.Warn(judge.TypeLeftOut, "this release does not name every process type: "+strings.Join(described, ", ")+
			"; such a type keeps its old variables too, so name it in a release, or remove it with prune")
	}
	return nil
}
