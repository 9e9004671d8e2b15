package release

import (
	"context"
	"slices"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/scheduler/deploy"
	"github.com/podsvc/podsvc/internal/scheduler/task"
)

// TerminateKind is that of the job which, with no target, removes a whole app.
const TerminateKind = "terminate"

// VersionsOf returns the versions that an app's jobs, newest first, have brought or tried to bring since the app was last removed.
func VersionsOf(records []*jobs.Record) (versions []string) {
	for _, record := range records {
		if record.Kind == TerminateKind && record.Target == "" && record.Status == jobs.Succeeded {
			break
		}
		if slices.Contains([]string{Kind, ConfigKind, deploy.Kind}, record.Kind) {
			versions = append(versions, record.Version)
		}
	}
	return versions
}

func (r *Release) versionsOfJobs() []string { return VersionsOf(r.job.OfSameNamespace()) }

// rememberVersion keeps podsvc from choosing the version of a release that has failed again, after its job has expired.
func (r *Release) rememberVersion(ctx context.Context, _ *task.Task) error {
	if !r.state.Automatic {
		return nil
	}
	_, err := r.app.UpdateHistory(ctx, func(h *history.History) { h.Failed = r.request.Version })
	return judge.IgnoreFailure(err)
}
