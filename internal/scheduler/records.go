package scheduler

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/logs/runlog"
	"github.com/podsvc/podsvc/internal/phrase"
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
		rollout, canary := holder.Step(release.RolloutStep(appType)), holder.Step(release.CanaryStep(appType))
		switch {
		case rollout == nil && len(holder.Steps) > 1: // A job may have no step but its check until it has worked out its release.
			return status.Change{}
		case canary != nil && canary.Status == jobs.Running:
			change.Deadline = canary.Deadline
		case canary != nil && canary.Status == jobs.Succeeded && rollout.Status == jobs.Queued:
			// Its pods are held while the job waits for other canaries, or for the verify command.
			change.Deadline = diagnose.Latest(canary.Deadline, holder.Deadline)
		case rollout == nil || rollout.Status == jobs.Queued:
			return status.Change{JobID: holder.ID}
		case rollout.Status == jobs.Running:
			change.Deadline = rollout.Deadline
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
	if job.Kind == KindRun {
		return commandInWords("the command", job.Work)
	}
	var parts []string
	var canaries []jobs.Step
	var othersRun bool
	for _, step := range job.Steps {
		switch {
		case step.Status != jobs.Running:
		case step.Name == runlog.CommandStep:
			parts = append(parts, commandInWords("the release command", step.Work))
		case step.Name == runlog.VerifyStep:
			parts = append(parts, commandInWords("the verify command", step.Work))
		case strings.HasPrefix(step.Name, release.CanaryStep("")):
			canaries = append(canaries, step)
		default:
			othersRun = true
		}
	}
	switch {
	case len(canaries) > 0:
		parts = slices.Insert(parts, 0, canariesInWords(canaries))
	case othersRun || len(parts) == 0:
		parts = slices.Insert(parts, 0, podsInWords(job.Work))
	}
	return strings.Join(parts, "; ")
}

func canariesInWords(steps []jobs.Step) string {
	ready, desired, watched := 0, 0, true
	for _, step := range steps {
		ready, desired, watched = ready+step.Progress.Ready, desired+step.Progress.Desired, watched && step.Stage == assess.StageWatching
	}
	if watched {
		return "the canaries are ready, and being watched beside the old pods"
	}
	return "starting the canaries, with " + phrase.Ready(ready, desired)
}

func podsInWords(work jobs.Work) string {
	switch {
	case work.Stage == assess.StageWatching:
		return task.ReadySummary(work) + ", and being watched"
	case work.Progress.Terminating > 0:
		return fmt.Sprintf("%s, %d terminating", task.ReadySummary(work), work.Progress.Terminating)
	default:
		return task.ReadySummary(work)
	}
}

func commandInWords(name string, command jobs.Work) string {
	switch {
	case command.Verdict != nil || command.Stage == assess.StageTerminating:
		return name + "'s pod is being removed"
	case command.Stage == diagnose.StageRunning.String():
		return name + " is running"
	default:
		return name + " has not started, in stage " + command.Stage
	}
}
