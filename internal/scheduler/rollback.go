package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/history"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

func newRollback(t *parts, request spec.Rollback) operation {
	r := &release{parts: t, app: t.writer.App(spec.DefaultPatience()), goingBack: &request}
	if chosen := t.recorder.state.Chosen; chosen != nil {
		r.request = *chosen
	}
	return r
}

// choose takes a rollback's release from the history. It stores the choice before
// anything changes, since a resumed job would find another version current.
func (r *release) choose(ctx context.Context, check *parts, app workload.App) error {
	if r.recorder.state.Chosen != nil {
		return nil
	}
	h, err := app.History(ctx)
	if err != nil {
		return err
	}
	live, err := app.Versions(ctx)
	if err != nil {
		return err
	}
	entry, cause := pick(h, r.goingBack.To, live)
	if cause != nil {
		return cmp.Or(check.writer.CheckNamespace(ctx), cause)
	}

	chosen := entry.Release
	chosen.WatchSeconds, chosen.Prune = &r.goingBack.WatchSeconds, r.goingBack.Prune
	for i := range chosen.Processes {
		process := &chosen.Processes[i]
		if refused := process.Guarded() &^ r.scheduler.cluster.Manifest.Allowed; refused != 0 {
			return &diagnose.Cause{
				Reason: diagnose.Rejected, Message: fmt.Sprintf("release %s gives %s %s, which is no longer allowed", chosen.Version, process.AppType, refused),
				Hint: "podsvc's operator can allow that with --allow-fields.",
			}
		}
		process.Rollback, process.Patience.Timeout = true, cmp.Or(r.goingBack.Timeout, process.Patience.Timeout)
		if _, exists := live[process.AppType]; exists {
			process.Replicas = nil // It keeps its present count. A type that has been removed since gets the release's.
		}
	}

	r.request, r.recorder.state.Chosen = chosen, &chosen
	r.job.SetRelease(chosen.Version, chosen.Image)
	r.job.PlanSteps(stepsOf(chosen))
	check.job.Logf(jobs.Info, "going back to %s", chosen.Version)
	return r.recorder.Save(ctx)
}

// pick returns the entry of a version or, for "", the newest that is not current.
func pick(h *history.History, version string, live map[string]string) (*history.Entry, *diagnose.Cause) {
	at := slices.IndexFunc(h.Entries, func(entry *history.Entry) bool {
		return entry.Release.Version == version || version == "" && !entry.IsCurrent(live)
	})
	if at >= 0 {
		return h.Entries[at], nil
	}
	cause := &diagnose.Cause{Reason: diagnose.NotFound, Hint: "Go back to one of those, or send the release again."}
	switch {
	case len(h.Entries) == 0:
		cause.Message, cause.Hint = "the app's history has no release", "Only a release gets into the history, and not a deploy."
	case version == "":
		cause.Message, cause.Hint = "the history has no release but the current one: "+strings.Join(h.Versions(), ", "), "Send the release that you want."
	default:
		cause.Message = fmt.Sprintf("the history has no release %s; it has %s", version, strings.Join(h.Versions(), ", "))
	}
	return nil, cause
}
