package scheduler

import (
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/scheduler/release"
	"github.com/podsvc/podsvc/internal/status"
)

// ChangeOf says what the job that holds a process type's lock, which may be nil, is doing to that type.
func ChangeOf(holder *jobs.Record, appType string) status.Change {
	if holder == nil {
		return status.Change{}
	}
	change := status.Change{JobID: holder.ID, JobWait: assess.JobWait{Began: holder.StartedAt, Deadline: holder.Deadline}}
	if len(holder.Steps) > 0 {
		step := holder.Step(release.RolloutStep(appType))
		// A rollback has no step but its check until it has chosen its release.
		if step == nil && len(holder.Steps) > 1 {
			return status.Change{}
		}
		if step == nil || step.Status == jobs.Queued {
			return status.Change{JobID: holder.ID}
		}
		if step.Status == jobs.Running {
			change.Deadline = step.Deadline
		}
	}
	// After its verdict, the pods that start are not the ones that the deadline was for.
	if holder.Verdict != nil || holder.Kind == KindTerminate {
		return status.Change{JobID: holder.ID}
	}
	return change
}
