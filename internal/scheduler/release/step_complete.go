package release

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/scheduler/task"
)

// complete does what follows a success: it writes the history, prunes the types that the release does
// not name, and removes the env Secrets that nothing needs any more. What fails here is only a warning.
func complete(r *Release, note noteInHistory) phase {
	return alone(step{finish: func(ctx context.Context, _ *task.Task) error { return r.complete(ctx, note) }})
}

// noteInHistory makes a release the newest of the history. ran is what its process types are running.
type noteInHistory func(r *Release, h *history.History, job history.Job, ran map[string]history.Ran)

func addToHistory(r *Release, h *history.History, job history.Job, ran map[string]history.Ran) {
	entry := history.NewEntry(r.request, job)
	entry.From = r.state.From
	h.NoteRelease(entry, job, ran)
}

func goBackInHistory(r *Release, h *history.History, job history.Job, ran map[string]history.Ran) {
	ran = maps.Clone(ran)
	for _, appType := range r.request.Types() {
		// What a bare tag stands for today says nothing of what the release once ran.
		if image := ran[appType].Image; !r.state.Builds[appType].Known() && !build.IsPinned(image) {
			ran[appType] = history.Ran{Image: image, Lost: true}
		}
	}
	h.AbandonAfter(r.request.Version)
	h.NoteRelease(cmp.Or(h.Find(r.request.Version), history.NewEntry(r.request, job)), job, ran)
}

func (r *Release) complete(ctx context.Context, note noteInHistory) error {
	record := r.job.Record()
	ran, err := r.whatRan(ctx)
	if err != nil {
		return err
	}
	if r.schedules != nil {
		maps.Copy(ran, r.schedules.state.Ran)
	}
	cache := r.task.Cluster.Cache
	live := appcache.Templates(cache, record.Namespace, cache.Deployments(appcache.ProcessType(record.Namespace, "")))
	var wanted int
	job := history.Job{ID: record.ID, By: record.CreatedBy, AcceptedAt: record.CreatedAt, Meta: record.Meta}
	h, err := r.app.UpdateHistory(ctx, func(h *history.History) {
		entry := h.Find(r.request.Version)
		if entry != nil && entry == h.Entries[0] && entry.LastJobID == job.ID {
			return // An earlier attempt got this far.
		}
		r.noteReplacedBuilds(h)
		note(r, h, job, ran)
		h.Entries[0].Counts, wanted = r.counts(), len(h.Entries)
		h.Entries[0].NoteLeft(live, r.request.Prune)
		h.Trim(r.task.Cluster.HistoryLimit)
	})
	// The check has warned of a history that cannot be read, unless that has happened since.
	warned := slices.ContainsFunc(record.Warnings, func(w judge.Warning) bool { return w.Reason == judge.HistoryUnreadable })
	if failure := judge.FailureOf(err); failure != nil && !warned {
		r.task.Warn(judge.HistoryNotWritten, r.request.Version+" is not in the history, so a rollback cannot go back to it: "+failure.Message)
	}
	if err := judge.IgnoreFailure(err); err != nil {
		return err
	}
	if err == nil && len(h.Entries) < min(wanted, r.task.Cluster.HistoryLimit) {
		r.task.Warn(judge.HistoryFull, fmt.Sprintf("the releases are so large that the history has room for only %d; a rollback cannot go back to older ones", len(h.Entries)))
	}
	if pruneErr := r.removeReplaced(ctx); pruneErr != nil || err != nil {
		return pruneErr
	}
	return r.removeLeftovers(ctx, h)
}

// counts returns the replicas that the job has left each process type with.
func (r *Release) counts() map[string]int32 {
	counts := map[string]int32{}
	for appType, rollout := range r.written() {
		counts[appType] = rollout.Replicas
	}
	return counts
}

// removeLeftovers removes the env Secrets of the versions that have failed or have left the history, as far as they are unused.
func (r *Release) removeLeftovers(ctx context.Context, h *history.History) error {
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
