package scheduler

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// complete does what follows a success: it writes the history, sees to the types that the release does
// not name, and removes the env Secrets that nothing needs any more. What fails here is only a warning.
func (r *release) complete(ctx context.Context) error {
	record := r.job.Record()
	ran, err := r.whatRan(ctx)
	if err != nil {
		return err
	}
	r.warnIfNothingChanged()
	var wanted int
	job := history.Job{ID: record.ID, By: record.CreatedBy, AcceptedAt: record.CreatedAt}
	h, err := r.app.UpdateHistory(ctx, func(h *history.History) {
		entry := h.Find(r.request.Version)
		if entry != nil && entry == h.Entries[0] && entry.LastJobID == job.ID {
			return // An earlier attempt got this far.
		}
		if r.goingBack != nil {
			h.AbandonAfter(r.request.Version)
		}
		if entry == nil || r.goingBack == nil {
			entry = history.NewEntry(r.request, job)
		}
		h.NoteRelease(entry, job, r.noteBuilds(h, ran))
		wanted = len(h.Entries)
		h.Trim(r.scheduler.historyLimit)
	})
	// The check has warned of a history that cannot be read, unless that has happened since.
	warned := slices.ContainsFunc(record.Warnings, func(w judge.Warning) bool { return w.Reason == judge.HistoryUnreadable })
	if failure := judge.FailureOf(err); failure != nil && !warned {
		r.job.Warn(judge.HistoryNotWritten, r.request.Version+" is not in the history, so a rollback cannot go back to it: "+failure.Message)
	}
	if err := judge.IgnoreFailure(err); err != nil {
		return err
	}
	if err == nil && len(h.Entries) < min(wanted, r.scheduler.historyLimit) {
		r.job.Warn(judge.HistoryFull, fmt.Sprintf("the releases are so large that the history has room for only %d; a rollback cannot go back to older ones", len(h.Entries)))
	}
	if pruneErr := r.seeToOtherTypes(ctx); pruneErr != nil || err != nil {
		return pruneErr
	}
	return r.removeLeftovers(ctx, h)
}

// seeToOtherTypes removes the types that the release does not name, or warns that they stay.
func (r *release) seeToOtherTypes(ctx context.Context) error {
	others := r.waiter.cachedVersions(r.request.Namespace)
	maps.DeleteFunc(others, func(appType, _ string) bool { return appType == "" || slices.Contains(r.request.Types(), appType) })
	var described []string
	var deleted assess.Deleted
	for _, appType := range slices.Sorted(maps.Keys(others)) {
		if !r.request.Prune {
			described = append(described, appType+" stays on "+others[appType])
			continue
		}
		var state workload.TerminationState
		_, err := r.writer.Terminate(ctx, spec.Terminate{Namespace: r.request.Namespace, AppType: appType}, &state)
		if failure := judge.FailureOf(err); failure != nil {
			r.job.Warn(judge.NotPruned, "process type "+appType+" could not be removed, and stays on "+others[appType]+": "+failure.Message)
			continue
		} else if err != nil {
			return err
		}
		r.job.Logf(jobs.Info, "removing process type %s, which %s does not name", appType, r.request.Version)
		deleted.Deployments, deleted.Pods = append(deleted.Deployments, state.Deleted.Deployments...), append(deleted.Pods, state.Deleted.Pods...)
	}
	if len(described) > 0 {
		r.job.Warn(judge.TypeLeftOut, "this release does not name every process type: "+strings.Join(described, ", ")+"; send prune to remove such types")
	}
	if len(deleted.Deployments) == 0 {
		return nil
	}
	// The Deployments are gone for good, so pods that are slow to stop are no failure.
	target := r.waiter.open(appcache.ProcessType(r.request.Namespace, ""), r.request.Processes[0].WaitLimits)
	return judge.IgnoreFailure(r.waiter.forCleanUp(ctx, target, assess.Removed(deleted, assess.IgnoreStuck)))
}

// removeLeftovers removes the env Secrets of the versions that have failed or have left the history, as far as they are unused.
func (r *release) removeLeftovers(ctx context.Context, h *history.History) error {
	var removed []string
	for _, version := range h.Leftovers {
		if h.Find(version) != nil {
			continue // It goes once that entry has.
		}
		left, err := r.app.RemoveEnv(ctx, version, false)
		if err := judge.IgnoreFailure(err); err != nil {
			return err
		}
		if !left {
			removed = append(removed, version)
		}
	}
	if len(removed) == 0 {
		return nil
	}
	_, err := r.app.UpdateHistory(ctx, func(h *history.History) {
		for _, version := range removed {
			h.Forget(version)
		}
	})
	return judge.IgnoreFailure(err)
}

// discardEnv removes the env Secret of a release that has failed. If that is still needed, the history remembers it.
// The Secret of a version in the history is the only copy of its values, and always stays.
func (r *release) discardEnv(ctx context.Context) error {
	if r.goingBack != nil || len(r.request.Envs) == 0 {
		return nil
	}
	version := r.request.Version
	h, err := r.app.History(ctx)
	if err := judge.IgnoreFailure(err); err != nil {
		return err
	}
	// If the history cannot be read, only a Secret that this very job has made is sure not to be in it.
	unknown, left := err != nil, true
	if !unknown && h.Find(version) != nil {
		return nil
	}
	if r.request.Processes[0].Rollback {
		if left, err = r.app.RemoveEnv(ctx, version, unknown); judge.IgnoreFailure(err) != nil {
			return err
		}
	}
	if unknown || !left && !slices.Contains(h.Leftovers, version) {
		return nil
	}
	_, err = r.app.UpdateHistory(ctx, func(h *history.History) {
		if h.Forget(version); left {
			h.Remember(version)
		}
	})
	return judge.IgnoreFailure(err)
}
