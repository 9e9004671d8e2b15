package scheduler

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/logs/runlog"
	"github.com/podsvc/podsvc/internal/scheduler/barepod"
	"github.com/podsvc/podsvc/internal/scheduler/release"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/status"
)

// These read an unfinished job's record, on any replica.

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

// RunPod returns the pod of an unfinished run, or nil if the job has not stored one yet.
func RunPod(record *jobs.Record) *snapshot.PodRef { return CommandPod(record, "") }

// CommandPod does the same for the command of a step or, for "", of a run.
func CommandPod(record *jobs.Record, step string) *snapshot.PodRef {
	stored := record.State
	if command := record.Step(step); command != nil {
		stored = command.State
	}
	var state barepod.State
	_ = json.Unmarshal(stored, &state) // Without a state there is no pod.
	return state.Pod
}

// WaitingLine says how long an unfinished job has taken and how far it has come. It is "" for a finished job.
func WaitingLine(job *jobs.Record, now time.Time) string {
	since := func(start time.Time) time.Duration { return max(now.Sub(start), 0).Round(time.Second) }
	switch {
	case job.Status.Finished():
		return ""
	case job.Progress.WaitingFor != "":
		return fmt.Sprintf("queued for %s, behind job %s", since(job.CreatedAt), job.Progress.WaitingFor)
	case job.Status == jobs.Queued:
		return fmt.Sprintf("queued for %s", since(job.CreatedAt))
	}
	line := fmt.Sprintf("waited %s: %s", since(job.StartedAt), progressInWords(job))
	if job.Progress.BlockedBy.Reason != "" {
		line += ", blocked by " + job.Progress.BlockedBy.Reason
	}
	return line
}

func progressInWords(job *jobs.Record) string {
	switch command := job.Step(runlog.CommandStep); {
	case job.Kind == KindRun:
		return commandInWords(job.Work)
	case command != nil && command.Status == jobs.Running:
		return command.Name + ": " + commandInWords(command.Work)
	case job.Stage == assess.StageWatching:
		return task.ReadySummary(job.Work) + ", and being watched"
	case job.Progress.Terminating > 0:
		return fmt.Sprintf("%s, %d terminating", task.ReadySummary(job.Work), job.Progress.Terminating)
	default:
		return task.ReadySummary(job.Work)
	}
}

func commandInWords(command jobs.Work) string {
	switch {
	case command.Verdict != nil || command.Stage == assess.StageTerminating:
		return "the command's pod is being removed"
	case command.Stage == diagnose.StageRunning.String():
		return "the command is running"
	default:
		return "the command has not started, in stage " + command.Stage
	}
}
