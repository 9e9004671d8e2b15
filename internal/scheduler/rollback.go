package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

func newRollback(t *parts, request spec.Rollback) operation {
	r := &release{parts: t, app: t.writer.App(judge.DefaultWaitLimits()), goingBack: &request}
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
	objects, err := app.Objects(ctx)
	if err != nil {
		return err
	}
	now := r.situation(h, objects)
	entry, cause := pick(h, r.goingBack.To, now)
	if cause != nil {
		return cmp.Or(check.writer.CheckNamespace(ctx), cause)
	}

	chosen := entry.Release
	chosen.WatchSeconds, chosen.Prune = &r.goingBack.WatchSeconds, r.goingBack.Prune
	for i := range chosen.Processes {
		process := &chosen.Processes[i]
		if refused := process.Guarded() &^ r.scheduler.cluster.Manifest.Allowed; refused != 0 {
			return &judge.Failure{
				Reason: judge.Rejected, Message: fmt.Sprintf("release %s gives %s %s, which is no longer allowed", chosen.Version, process.AppType, refused),
				Hint: "podsvc's operator can allow that with --allow-fields.",
			}
		}
		process.Rollback, process.WaitLimits.Timeout = true, cmp.Or(r.goingBack.Timeout, process.WaitLimits.Timeout)
		if _, exists := now.Live[process.AppType]; exists {
			process.Replicas = nil // It keeps its present count. A type that has been removed since gets the release's.
		}
	}

	r.request, r.recorder.state.Chosen, r.recorder.state.ChosenServes = chosen, &chosen, entry.Serves(now.Live)
	r.fixBuilds(entry)
	r.warnOfUnknownBuilds(func(process spec.Workload) bool {
		return !entry.BuildOf(process.AppType, process.Image).Known() && !build.IsPinned(process.Image)
	})
	r.job.SetRelease(chosen.Version, chosen.Image)
	r.job.PlanSteps(stepsOf(chosen))
	check.job.Logf(jobs.Info, "going back to %s", chosen.Version)
	return r.recorder.Save(ctx)
}

// situation returns what the app runs, and what was on its way when the rollback was accepted.
func (r *release) situation(h *history.History, objects snapshot.Snapshot) history.Situation {
	now := history.Situation{Live: map[string]history.Template{}, Unwanted: map[string]string{}}
	for _, d := range objects.Deployments {
		if !d.Deleting {
			now.Live[d.Labels[manifest.LabelType]] = history.Template{Version: d.Version, Image: d.Image}
		}
	}
	for _, ahead := range r.job.AcceptedBehind() {
		overARelease := ahead.Kind == KindDeploy && len(h.Entries) > 0 && h.Entries[0].Release.Process(ahead.Target) != nil
		if ahead.Kind == KindRelease || overARelease {
			now.Unwanted[ahead.ID] = ahead.Version
		}
		now.Preceded = now.Preceded || ahead.Kind == KindRollback && ahead.Status == jobs.Succeeded
	}
	return now
}

// pick returns the entry of a version or, for "", the history's own target.
func pick(h *history.History, version string, now history.Situation) (*history.Entry, *judge.Failure) {
	entry := h.Find(version)
	if version == "" {
		entry = h.Target(now)
	}
	if entry != nil {
		return entry, nil
	}
	cause := &judge.Failure{Reason: judge.NotFound, Hint: "Name one of those in to, or send the release that you want."}
	switch {
	case len(h.Entries) == 0:
		cause.Message, cause.Hint = "the app's history has no release", "Only a release gets into the history, and not a deploy."
	case version == "":
		cause.Message = "the history has no earlier release that a rollback has not abandoned; it has " + strings.Join(h.Versions(), ", ")
	default:
		cause.Message = fmt.Sprintf("the history has no release %s; it has %s", version, strings.Join(h.Versions(), ", "))
	}
	return nil, cause
}

// warnIfNothingChanged tells the caller of a rollback whose release was serving already, and whose pods have all been kept.
func (r *release) warnIfNothingChanged() {
	replacedPods := func(appType string) bool {
		state, _ := stepCheckpoint(r.job.Record(), rolloutStep(appType))
		return state.Previous == nil || state.Rollout.Template != state.Previous.Template
	}
	if r.recorder.state.ChosenServes && !slices.ContainsFunc(r.request.Types(), replacedPods) {
		r.job.Warn(judge.AlreadyServing, r.request.Version+" serves already, so the rollback had nothing to do")
	}
}
