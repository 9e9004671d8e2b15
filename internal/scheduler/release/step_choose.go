package release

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
	"github.com/podsvc/podsvc/internal/scheduler/deploy"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// chooseRelease is a rollback's check: it works out the release, and finds whether that can be brought back.
func chooseRelease(r *Release, request spec.Rollback) phase {
	return alone(step{name: stepCheck, state: &checkState{}, run: func(ctx context.Context, t *task.Task) error {
		limits := judge.DefaultWaitLimits()
		t.StartApplying(task.Seconds(limits.Timeout))
		app := t.Writer.App(limits)
		if r.state.Chosen == nil {
			if err := r.choose(ctx, t, app, request); err != nil {
				return err
			}
		}
		_, err := r.dryRun(ctx, t, func() error { return app.RequireEnv(ctx, r.request) })
		return err
	}})
}

// choose takes a rollback's release from the history. It stores the choice before
// anything changes, since a resumed job would find another version current.
func (r *Release) choose(ctx context.Context, t *task.Task, app workload.App, request spec.Rollback) error {
	h, err := app.History(ctx)
	if err != nil {
		return err
	}
	objects, err := app.Objects(ctx)
	if err != nil {
		return err
	}
	now := r.situation(h, objects)
	entry, cause := pick(h, request.To, now)
	if cause != nil {
		return cmp.Or(t.Writer.CheckNamespace(ctx), cause)
	}

	chosen := entry.Release
	chosen.WatchSeconds, chosen.Prune = &request.WatchSeconds, request.Prune
	for i := range chosen.Processes {
		process := &chosen.Processes[i]
		if refused := process.Guarded() &^ r.task.Cluster.Manifest.Allowed; refused != 0 {
			return &judge.Failure{
				Reason: judge.Rejected, Message: fmt.Sprintf("release %s gives %s %s, which is no longer allowed", chosen.Version, process.AppType, refused),
				Hint: "podsvc's operator can allow that with --allow-fields.",
			}
		}
		process.Rollback, process.WaitLimits.Timeout = true, cmp.Or(request.Timeout, process.WaitLimits.Timeout)
		if _, exists := now.Live[process.AppType]; exists {
			process.Replicas = nil // It keeps its present count. A type that has been removed since gets the release's.
		}
	}

	r.state.Chosen, r.state.ChosenServes = &chosen, entry.Serves(now.Live)
	if err := r.planRollback(); err != nil {
		return err
	}
	r.fixBuilds(entry)
	r.warnOfUnknownBuilds(func(process spec.Workload) bool {
		return !entry.BuildOf(process.AppType, process.Image).Known() && !build.IsPinned(process.Image)
	})
	t.Logf(jobs.Info, "going back to %s", chosen.Version)
	return r.task.Save(ctx)
}

// situation returns what the app runs, and what was on its way when the rollback was accepted.
func (r *Release) situation(h *history.History, objects snapshot.Snapshot) history.Situation {
	now := history.Situation{Live: map[string]history.Template{}, Unwanted: map[string]string{}}
	for _, d := range objects.Deployments {
		if !d.Deleting {
			now.Live[d.Labels[manifest.LabelType]] = history.Template{Version: d.Version, Image: d.Image}
		}
	}
	for _, ahead := range r.job.AcceptedBehind() {
		overARelease := ahead.Kind == deploy.Kind && len(h.Entries) > 0 && h.Entries[0].Release.Process(ahead.Target) != nil
		if ahead.Kind == Kind || overARelease {
			now.Unwanted[ahead.ID] = ahead.Version
		}
		now.Preceded = now.Preceded || ahead.Kind == RollbackKind && ahead.Status == jobs.Succeeded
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

// warnIfServing tells the caller of a rollback whose release was serving already, and whose pods have all been kept.
func (r *Release) warnIfServing(_ context.Context, t *task.Task) error {
	if r.state.ChosenServes && !slices.ContainsFunc(r.rollouts, (*rollout).replacedPods) {
		t.Warn(judge.AlreadyServing, r.request.Version+" serves already, so the rollback had nothing to do")
	}
	return nil
}
