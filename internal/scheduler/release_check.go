package scheduler

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

const parallelChecks = 8

// check finds all that can be known beforehand, so that no migration runs in vain. It changes nothing that lasts.
func (r *release) check(ctx context.Context) error {
	return r.runStep(ctx, r.job.Step(stepCheck, r.job.Canceled(), Stages()), func(ctx context.Context, t *parts) error {
		limits := judge.DefaultWaitLimits()
		if r.goingBack == nil {
			limits = r.request.Processes[0].WaitLimits
		}
		t.recorder.startApplying(seconds(limits.Timeout))
		app := t.writer.App(limits)
		var recorded workload.Recorded
		var err error
		if r.goingBack != nil {
			err = r.choose(ctx, t, app)
		} else {
			recorded, err = r.checkHistory(ctx, t, app)
		}
		if err != nil {
			return err
		}

		// A failure of one does not cut the others off, so that the same release always fails for the same cause.
		var checks errgroup.Group
		checks.SetLimit(parallelChecks)
		count := len(r.request.Processes)
		errs, written, replaced := make([]error, 1+count), make([]*appsv1.Deployment, count), make([]*appsv1.Deployment, count)
		checks.Go(func() error {
			errs[0] = jobs.Guard(func() error { return r.checkEnv(ctx, app, recorded) })
			return nil
		})
		for i, request := range r.request.Processes {
			checks.Go(func() error {
				errs[1+i] = jobs.Guard(func() (err error) {
					d := r.deployOf(t, request)
					written[i], replaced[i], err = d.deployment.Check(ctx, d.request)
					return aboutType(request.AppType, err)
				})
				return nil
			})
		}
		_ = checks.Wait() // The errors are in errs.
		if err := cmp.Or(cmp.Or(errs...), checkRoomToRestore(r.request, replaced)); err != nil {
			return err
		}
		t.job.Logf(jobs.Info, "the cluster accepts %s in a dry run", r.request.Version)
		if r.goingBack != nil {
			return nil
		}
		if err := checkRoomToGoBack(r.request, written, recorded.All); err != nil {
			return err
		}
		return r.checkTags(ctx, t)
	})
}

// checkEnv checks the release against its env Secret.
func (r *release) checkEnv(ctx context.Context, app workload.App, recorded workload.Recorded) error {
	if r.goingBack != nil {
		return app.RequireEnv(ctx, r.request)
	}
	return app.CheckEnv(ctx, r.request, recorded)
}

// checkHistory checks a release that a caller has sent against the app's types and its history, and returns what that says of its version.
func (r *release) checkHistory(ctx context.Context, t *parts, app workload.App) (recorded workload.Recorded, err error) {
	if _, taken := r.waiter.cachedVersions(r.request.Namespace)[spec.CommandType]; taken && r.request.Command != nil {
		return recorded, &judge.Failure{
			Reason:  judge.Rejected,
			Message: "the app has a process type called " + spec.CommandType + ", so a Service might send its traffic to the release command's pod",
			Hint:    "Give that process another name, and terminate this one first.",
		}
	}
	if recorded, err = app.Recorded(ctx, r.request.Version); recorded.Unreadable != nil {
		t.job.Warn(judge.HistoryUnreadable, judge.FailureOf(recorded.Unreadable).Message+"; it is left as it is, so this release will not be in it")
	}
	if recorded.Entry == nil {
		return recorded, err
	}
	if difference := r.request.Difference(recorded.Entry.Release); difference != "" {
		return recorded, workload.Conflict(r.request.Version, difference)
	}
	r.fixBuilds(recorded.Entry)
	r.warnOfUnknownBuilds(func(process spec.Workload) bool {
		return !r.recorder.state.Builds[process.AppType].Known() && build.FollowsTag(process.Image, process.PullPolicy)
	})
	return recorded, nil
}

// aboutType makes a cause say which process type it is about.
func aboutType(appType string, err error) error {
	if cause, ok := err.(*judge.Failure); ok && cause.Reason != judge.NamespaceNotFound { //nolint:errorlint // A writer returns its cause bare.
		named := *cause
		named.Message = "process " + appType + ": " + cause.Message
		return &named
	}
	return err
}
