package task

import (
	"fmt"
	"time"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/phrase"
)

// maxNamedPods is the most pods whose states are logged one by one. A larger job logs only its counts and causes.
const maxNamedPods = 12

// LogPodStates logs each change of a pod's state. A resumed task, or a step that is being undone, has
// most likely logged what it finds at its first look, so it leaves that out.
func (t *Task) LogPodStates() await.Reporter {
	if t.Resumed() || t.Ended() {
		return t.LogPodChanges()
	}
	return t.logPodStates
}

// LogPodChanges is LogPodStates for a wait whose first look finds the pods as the log has them already.
func (t *Task) LogPodChanges() await.Reporter {
	looked := false
	return func(look *await.Look) {
		if looked {
			t.logPodStates(look)
		}
		looked = true
	}
}

func (t *Task) logPodStates(look *await.Look) {
	var lines []string
	for _, change := range look.Transitions {
		// A pod that is up at first sight is no news, and one whose app has ended is not starting.
		if change.From.State == "" && change.To.State == diagnose.Up || look.ExitCode != nil && change.To.State == diagnose.Starting {
			continue
		}
		lines = append(lines, "pod "+change.Pod+": "+stateInWords(change.To))
	}
	if look.PodCount > maxNamedPods || len(lines) > 2*maxNamedPods {
		lines = nil
	}
	if len(look.Notes) <= maxNamedPods {
		lines = append(lines, look.Notes...)
	}
	for _, line := range lines {
		t.Logf(jobs.Info, "%s", line)
	}
}

// stateInWords returns a pod's state, with Kubernetes' reason for a fault where that says more.
func stateInWords(status diagnose.Status) string {
	switch faulty := status.State == diagnose.Error || status.State == diagnose.Crashed; {
	case status.State == diagnose.Error && (status.Reason == "Error" || status.Reason == "Completed"):
		return "a container has exited"
	case faulty && status.Reason != "" && status.Reason != "Error":
		return fmt.Sprintf("%s (%s)", status.State, status.Reason)
	default:
		return string(status.State)
	}
}

// logDeadlineChanges logs each move of a wait's deadline. The time since the job's start makes each line a new one.
func (t *Task) logDeadlineChanges(look *await.Look) {
	for _, change := range look.DeadlineChanges {
		move := "adding " + phrase.Seconds(max(change.By, time.Second)) + " to the deadline"
		if change.By < 0 {
			move = "taking " + phrase.Seconds(max(-change.By, time.Second)) + " off the deadline"
		}
		t.Logf(jobs.Info, "%s, which is now %s after the job's start: %s", move, phrase.Seconds(change.To.Sub(t.Job().Record().StartedAt)), change.Why)
	}
}

// LogReadyCount logs each further tenth of the pods that is ready.
func (t *Task) LogReadyCount(look *await.Look) {
	before, now := t.Work().Progress.Ready, look.Progress
	if !look.Met && now.Desired > 1 && now.Ready*10/now.Desired > before*10/now.Desired {
		t.Logf(jobs.Info, "%s", phrase.Ready(now.Ready, now.Desired))
	}
}
