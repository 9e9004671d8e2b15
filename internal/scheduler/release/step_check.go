package release

import (
	"context"

	"github.com/podsvc/podsvc/internal/app/diff"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/scheduler/deploy"
	"github.com/podsvc/podsvc/internal/scheduler/draft"
	"github.com/podsvc/podsvc/internal/scheduler/rights"
	"github.com/podsvc/podsvc/internal/scheduler/task"
)

const stepCheck = "check"

// checkState is the state of the step check. Its JSON is part of the record format.
type checkState struct {
	task.Timing
	// Pulled is what its tag checks have found.
	Pulled deploy.BuildsByTag `json:"pulled_builds,omitempty"`
}

// order is what a caller has asked for.
type order struct {
	// sent is the job's request, and request is that again if it is a release.
	sent    any
	request spec.Release
	// needsLive means that it depends on which release is current.
	needsLive bool
	workOut   func(context.Context, *draft.App) (draft.Draft, error)
}

// planCheck adds the step check and, if an earlier attempt has worked out the release, the steps after it.
// The check finds all that can be known beforehand, so that no migration runs in vain. It changes nothing that lasts.
func (r *Release) planCheck(o order) error {
	state := &checkState{}
	check := alone(step{name: stepCheck, state: state, run: func(ctx context.Context, t *task.Task) error { return r.check(ctx, t, o, state) }})
	if err := r.plan([]phase{check}); err != nil || r.state.Version == "" && r.state.Config.Values == nil {
		return err
	}
	return r.planRelease(o)
}

func (r *Release) planRelease(o order) error {
	if r.state.Version == "" {
		return r.plan([]phase{writeConfig(r)})
	}
	r.request = r.state.Release(o.request)
	r.job.SetRelease(r.request.Version, r.request.Image)
	if r.request.Command != nil {
		r.job.SetCommand(r.request.Command.ShownCommand())
	}
	return r.plan(releaseSteps(r))
}

func (r *Release) source(t *task.Task) draft.Source {
	t.StartApplying(task.Seconds(r.limits.Timeout))
	return draft.Source{Cluster: t.Cluster, Writer: t.Writer, Namespace: t.Namespace, Limits: r.limits}
}

func (r *Release) check(ctx context.Context, t *task.Task, o order, state *checkState) error {
	source := r.source(t)
	read := source.Read
	if o.needsLive {
		read = source.ReadLive
	}
	app, err := read(ctx)
	if err == nil && len(r.phases) == 1 {
		err = r.workOut(ctx, t, app, o)
	}
	if err != nil || r.onlyStoresConfig() {
		return err
	}

	if app.HistoryErr != nil {
		t.Warn(judge.HistoryUnreadable, judge.FailureOf(app.HistoryErr).Message+"; it is left as it is, so this release will not be in it")
	}
	if problems := app.Check(ctx, r.state.Draft, r.request, o.sent); len(problems) > 0 {
		return problems[0]
	}
	t.Logf(jobs.Info, "the cluster accepts %s in a dry run", r.request.Version)
	if app.History.Find(r.request.Version) == nil {
		return nil
	}
	r.warnOfUnknownBuilds(func(process spec.Workload) bool {
		return !r.state.Builds[process.AppType].Known() && build.FollowsTag(process.Image, process.PullPolicy)
	})
	return r.checkTags(ctx, t, state)
}

// workOut finds the release, and adds its steps. The draft is stored with the job's next checkpoint, and so before anything changes.
func (r *Release) workOut(ctx context.Context, t *task.Task, app *draft.App, o order) error {
	d, err := o.workOut(ctx, app)
	if err != nil {
		return err
	}
	if d.Version != "" {
		release := d.Release(o.request)
		if err := r.announce(ctx, t, app, release, release.Envs); err != nil {
			return err
		}
	}
	for _, note := range d.Notes {
		t.Logf(jobs.Info, "%s", note)
	}
	for _, warning := range d.Warnings {
		t.Warn(warning.Reason, warning.Message)
	}
	r.state.Draft = d
	r.task.SaveSoon()
	return r.planRelease(o)
}

// announce checks the caller's rights to a release that has been worked out, and logs its plan.
func (r *Release) announce(ctx context.Context, t *task.Task, app *draft.App, release spec.Release, values map[string]string) error {
	if err := rights.Require(r.job.Record(), rights.ToRelease(release, app.Live)); err != nil {
		return err
	}
	plan, err := app.Compare(ctx, release, values)
	if err != nil {
		return err
	}
	for _, line := range plan.Lines() {
		t.Logf(jobs.Info, "%s", line)
	}
	if removed := plan.Variables.Removed; len(removed) > 0 {
		t.Warn(judge.VariablesRemoved, release.Version+" lacks variables that "+plan.From+" has: "+diff.Names(removed))
	}
	r.state.From = plan.From
	return nil
}

// checkTags refuses a version that is sent again after one of its tags has moved.
func (r *Release) checkTags(ctx context.Context, t *task.Task, state *checkState) error {
	checked := map[string]bool{}
	for _, process := range r.request.Processes {
		if checked[process.Image] || !build.FollowsTag(process.Image, process.PullPolicy) {
			continue
		}
		checked[process.Image] = true
		if err := deploy.CheckTag(ctx, t, process, r.state.Builds[process.AppType], &state.Pulled); err != nil {
			return err
		}
	}
	return nil
}
