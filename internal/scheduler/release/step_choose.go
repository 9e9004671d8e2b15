package release

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podsvc/podsvc/internal/app/diff"
	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/scheduler/deploy"
	"github.com/podsvc/podsvc/internal/scheduler/draft"
	"github.com/podsvc/podsvc/internal/scheduler/task"
)

// chooseRelease is a rollback's check: it works out the release, and finds whether that can be brought back.
func chooseRelease(r *Release, request spec.Rollback) phase {
	return alone(step{name: stepCheck, state: &checkState{}, run: func(ctx context.Context, t *task.Task) error {
		app, err := r.source(t).ReadLive(ctx)
		if err == nil && r.state.Chosen == nil {
			err = r.choose(ctx, t, app, request)
		}
		if err != nil {
			return err
		}
		if problems := app.CheckGoingBack(ctx, r.state.Draft); len(problems) > 0 {
			return problems[0]
		}
		t.Logf(jobs.Info, "the cluster accepts %s in a dry run", r.request.Version)
		return nil
	}})
}

// choose takes a rollback's release from the history. It stores the choice before
// anything changes, since a resumed job would find another version current.
func (r *Release) choose(ctx context.Context, t *task.Task, app *draft.App, request spec.Rollback) error {
	if err := cmp.Or(app.HistoryErr, app.RequireVersion(request.IfVersion)); err != nil {
		return err
	}
	h, now := app.History, r.situation(app)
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
		if live, exists := now.Live[process.AppType]; exists && !live.Scheduled {
			process.Replicas = nil // It keeps its present count. A type that has been removed since gets the release's.
		}
	}

	r.job.SetRelease(chosen.Version, chosen.Image)
	change, values, err := app.GoBack(ctx, entry)
	if err == nil {
		err = r.announce(ctx, t, app, chosen, values)
	}
	if err != nil {
		return err
	}
	r.state.Draft, r.state.ChosenServes = draft.Draft{Chosen: &chosen, Config: change, Builds: app.BuildsOf(entry, chosen)}, entry.Serves(now.Live)
	if err := r.planRollback(); err != nil {
		return err
	}
	r.explainConfig(t, app, entry)
	r.warnOfUnknownBuilds(func(process spec.Workload) bool {
		return !entry.BuildOf(process.AppType, process.Image).Known() && !build.IsPinned(process.Image)
	})
	t.Logf(jobs.Info, "going back to %s", chosen.Version)
	return r.task.Save(ctx)
}

// explainConfig says what a rollback does to the config.
func (r *Release) explainConfig(t *task.Task, app *draft.App, entry *history.Entry) {
	switch version := entry.Release.Version; {
	case app.ConfigErr != nil:
		t.Warn(judge.ConfigUnreadable, judge.FailureOf(app.ConfigErr).Message+"; it is left as it is")
	case entry.Config == nil && len(app.Config) > 0:
		t.Logf(jobs.Info, "%s was made before there was a config, so its pods do without; the config stays for the next release", version)
	case len(r.state.Config.Before) > 0:
		t.Logf(jobs.Info, "the config goes back to that of %s too, which changes %s", version, diff.Names(slices.Sorted(maps.Keys(r.state.Config.Before))))
	}
}

// situation returns what the app runs, and what was on its way when the rollback was accepted.
func (r *Release) situation(app *draft.App) history.Situation {
	h, now := app.History, history.Situation{Live: app.Live, Unwanted: map[string]string{}}
	for _, ahead := range r.job.AcceptedBehind() {
		overARelease := ahead.Kind == deploy.Kind && len(h.Entries) > 0 && h.Entries[0].Release.Process(ahead.Target) != nil
		if ahead.Kind == Kind || ahead.Kind == ConfigKind || overARelease {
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
