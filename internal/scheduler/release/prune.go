package release

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// pruneOtherTypes removes the types that the release does not name, or warns that they stay.
func (r *Release) pruneOtherTypes(ctx context.Context) error {
	others := r.task.CachedVersions()
	maps.DeleteFunc(others, func(appType, _ string) bool { return appType == "" || slices.Contains(r.request.Types(), appType) })
	var described []string
	var deleted assess.Deleted
	for _, appType := range slices.Sorted(maps.Keys(others)) {
		if !r.request.Prune {
			described = append(described, appType+" stays on "+others[appType])
			continue
		}
		var state workload.TerminationState
		_, err := r.task.Writer.Terminate(ctx, spec.Terminate{Namespace: r.request.Namespace, AppType: appType}, &state)
		if failure := judge.FailureOf(err); failure != nil {
			r.task.Warn(judge.NotPruned, "process type "+appType+" could not be removed, and stays on "+others[appType]+": "+failure.Message)
			continue
		} else if err != nil {
			return err
		}
		r.task.Logf(jobs.Info, "removing process type %s, which %s does not name", appType, r.request.Version)
		deleted.Deployments, deleted.Pods = append(deleted.Deployments, state.Deleted.Deployments...), append(deleted.Pods, state.Deleted.Pods...)
	}
	if len(described) > 0 {
		r.task.Warn(judge.TypeLeftOut, "this release does not name every process type: "+strings.Join(described, ", ")+"; send prune to remove such types")
	}
	if len(deleted.Deployments) == 0 {
		return nil
	}
	// The Deployments are gone for good, so pods that are slow to stop are no failure.
	target := r.task.Open(appcache.ProcessType(r.request.Namespace, ""), r.request.Options().WaitLimits)
	return judge.IgnoreFailure(r.task.AwaitCleanUp(ctx, target, assess.Removed(deleted, assess.IgnoreStuck)))
}
