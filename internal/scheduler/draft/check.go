package draft

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

const parallelChecks = 8

// Check finds, by dry runs, all that would keep a release from starting. request is the job's own, whose record has to hold it.
func (a *App) Check(ctx context.Context, d Draft, release spec.Release, request any) []error {
	if err := a.checkHistory(ctx, release); err != nil {
		return []error{err}
	}
	written, problems := a.dryRun(ctx, d, release, request, func() error { return a.app().CheckEnv(ctx, release, a.Recorded(release.Version)) })
	if len(problems) == 0 {
		problems = append(problems, checkSizeToGoBack(release, written, a.History.Entries))
	}
	return withoutNil(problems)
}

// CheckGoingBack does the same for a release of the history.
func (a *App) CheckGoingBack(ctx context.Context, d Draft) []error {
	_, problems := a.dryRun(ctx, d, *d.Chosen, nil, func() error { return nil })
	return problems
}

// checkHistory checks a release against the app's process types, and against what the history has under its version.
func (a *App) checkHistory(ctx context.Context, release spec.Release) error {
	for _, command := range release.Commands() {
		if _, taken := a.Live[command.AppType]; taken {
			return &judge.Failure{
				Reason:  judge.Rejected,
				Message: fmt.Sprintf("the app has a process type called %s, so a Service might send its traffic to the %[1]s command's pod", command.AppType),
				Hint:    "Give that process another name, and terminate this one first.",
			}
		}
	}
	entry := a.History.Find(release.Version)
	if entry == nil {
		return nil
	}
	if len(entry.Config)+len(release.Config) > 0 {
		values, err := a.valuesOf(ctx, entry)
		if err != nil {
			return err
		}
		differs := func(name string) bool {
			value, known := values.Config[name]
			return known && value != release.Envs[name]
		}
		if !slices.Equal(entry.Config, release.Config) || slices.ContainsFunc(release.Config, differs) {
			conflict := workload.Conflict(release.Version, "another config")
			conflict.Hint = fmt.Sprintf(`To release it with the present config, send {"base": %q} with no version. To have its own config back, roll back to it.`, release.Version)
			return conflict
		}
	}
	if difference := release.Difference(entry.Release); difference != "" {
		return workload.Conflict(release.Version, difference)
	}
	return nil
}

// dryRun calls checkEnv, and has the cluster try the config and each process type. It returns the Deployments that would be written.
func (a *App) dryRun(ctx context.Context, d Draft, release spec.Release, request any, checkEnv func() error) (written []*appsv1.Deployment, problems []error) {
	// A failure of one does not cut the others off, so that the same release always fails for the same cause.
	var checks errgroup.Group
	checks.SetLimit(parallelChecks)
	count := len(release.Processes)
	errs, written, replaced := make([]error, 2+count), make([]*appsv1.Deployment, count), make([]*appsv1.Deployment, count)
	check := func(at int, try func() error) {
		checks.Go(func() error {
			errs[at] = jobs.Guard(try)
			return nil
		})
	}
	check(0, checkEnv)
	if d.Config.Writes() {
		check(1, func() error { return a.app().CheckConfig(ctx, d.Config) })
	}
	for i, process := range release.Processes {
		check(2+i, func() (err error) {
			if process.Schedule != "" {
				process.Image = d.Builds[process.AppType].Pin(process.Image, process.PullPolicy)
				return AboutType(process.AppType, a.Writer.Schedule(process.AppType, process.WaitLimits).Check(ctx, release.WithEnvs(process)))
			}
			deployment := a.Writer.Deployment(process.AppType, process.WaitLimits, nil)
			deployment.Build = d.Builds[process.AppType]
			written[i], replaced[i], err = deployment.Check(ctx, release.WithEnvs(process))
			return AboutType(process.AppType, err)
		})
	}
	_ = checks.Wait() // The errors are in errs.
	return written, withoutNil(append(errs, checkSizeToRestore([]any{request, d}, replaced)))
}

func withoutNil(errs []error) []error {
	return slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

// AboutType makes a failure say which process type it is about.
func AboutType(appType string, err error) error {
	failure := judge.FailureOf(err)
	if failure == nil || failure.Reason == judge.NamespaceNotFound {
		return err
	}
	failure.AppType, failure.Message = appType, "process "+appType+": "+failure.Message
	return failure
}
