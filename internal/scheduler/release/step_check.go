package release

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/scheduler/deploy"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

const (
	stepCheck      = "check"
	parallelChecks = 8
)

// checkState is the state of the step check. Its JSON is part of the record format.
type checkState struct {
	task.Timing
	// Pulled is what its tag checks have found.
	Pulled deploy.BuildsByTag `json:"pulled_builds,omitempty"`
}

// checkRelease finds all that can be known beforehand, so that no migration runs in vain. It changes nothing that lasts.
func checkRelease(r *Release) phase {
	state := &checkState{}
	return alone(step{name: stepCheck, state: state, run: func(ctx context.Context, t *task.Task) error {
		limits := r.request.Options().WaitLimits
		t.StartApplying(task.Seconds(limits.Timeout))
		app := t.Writer.App(limits)
		recorded, err := r.checkHistory(ctx, t, app)
		if err != nil {
			return err
		}
		written, err := r.dryRun(ctx, t, func() error { return app.CheckEnv(ctx, r.request, recorded) })
		if err != nil {
			return err
		}
		if err := checkSizeToGoBack(r.request, written, recorded.All); err != nil {
			return err
		}
		return r.checkTags(ctx, t, state)
	}})
}

// dryRun calls checkEnv, and has the cluster try each process type. It returns the Deployments that would be written.
func (r *Release) dryRun(ctx context.Context, t *task.Task, checkEnv func() error) ([]*appsv1.Deployment, error) {
	// A failure of one does not cut the others off, so that the same release always fails for the same cause.
	var checks errgroup.Group
	checks.SetLimit(parallelChecks)
	count := len(r.request.Processes)
	errs, written, replaced := make([]error, 1+count), make([]*appsv1.Deployment, count), make([]*appsv1.Deployment, count)
	checks.Go(func() error {
		errs[0] = jobs.Guard(checkEnv)
		return nil
	})
	for i, process := range r.request.Processes {
		checks.Go(func() error {
			errs[1+i] = jobs.Guard(func() (err error) {
				deployment := t.Writer.Deployment(process.AppType, process.WaitLimits, nil)
				deployment.Build = r.state.Builds[process.AppType]
				written[i], replaced[i], err = deployment.Check(ctx, r.withEnvs(process))
				return aboutType(process.AppType, err)
			})
			return nil
		})
	}
	_ = checks.Wait() // The errors are in errs.
	if err := cmp.Or(cmp.Or(errs...), checkSizeToRestore(r.request, replaced)); err != nil {
		return nil, err
	}
	t.Logf(jobs.Info, "the cluster accepts %s in a dry run", r.request.Version)
	return written, nil
}

// checkHistory checks a release that a caller has sent against the app's types and its history, and returns what that says of its version.
func (r *Release) checkHistory(ctx context.Context, t *task.Task, app workload.App) (recorded workload.Recorded, err error) {
	for _, command := range r.commands() {
		if _, taken := r.task.CachedVersions()[command.AppType]; taken {
			return recorded, &judge.Failure{
				Reason:  judge.Rejected,
				Message: fmt.Sprintf("the app has a process type called %s, so a Service might send its traffic to the %[1]s command's pod", command.AppType),
				Hint:    "Give that process another name, and terminate this one first.",
			}
		}
	}
	recorded, err = app.Recorded(ctx, r.request.Version)
	if recorded.Unreadable != nil {
		t.Warn(judge.HistoryUnreadable, judge.FailureOf(recorded.Unreadable).Message+"; it is left as it is, so this release will not be in it")
	}
	if recorded.Entry == nil {
		return recorded, err
	}
	if difference := r.request.Difference(recorded.Entry.Release); difference != "" {
		return recorded, workload.Conflict(r.request.Version, difference)
	}
	r.fixBuilds(recorded.Entry)
	r.warnOfUnknownBuilds(func(process spec.Workload) bool {
		return !r.state.Builds[process.AppType].Known() && build.FollowsTag(process.Image, process.PullPolicy)
	})
	return recorded, nil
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

// aboutType makes a failure say which process type it is about.
func aboutType(appType string, err error) error {
	failure := judge.FailureOf(err)
	if failure == nil || failure.Reason == judge.NamespaceNotFound {
		return err
	}
	failure.AppType, failure.Message = appType, "process "+appType+": "+failure.Message
	return failure
}
