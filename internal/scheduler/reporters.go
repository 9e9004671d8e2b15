package scheduler

import (
	"fmt"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/await"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/phrase"
)

// maxNamedPods is the most pods whose states are logged one by one. A larger job logs only its counts and causes.
const maxNamedPods = 12

// logPodStates logs each change of a pod's state. A resumed job has most likely
// logged what it finds at its first look, so it leaves that out.
func logPodStates(job *jobs.Job) await.Reporter {
	if job.Resumed() {
		return afterFirstLook(logEveryPodState(job))
	}
	return logEveryPodState(job)
}

func logEveryPodState(job *jobs.Job) await.Reporter {
	return func(look *await.Look) {
		var lines []string
		for _, change := range look.Transitions {
			// A pod that is up at first sight is no news.
			if change.From.State == "" && change.To.State == diagnose.Up {
				continue
			}
			line := fmt.Sprintf("pod %s: %s", change.Pod, change.To.State)
			if change.To.Reason != "" && (change.To.State == diagnose.Error || change.To.State == diagnose.Crashed) {
				line += " (" + change.To.Reason + ")"
			}
			lines = append(lines, line)
		}
		if lines = append(lines, look.Notes...); look.PodCount <= maxNamedPods && len(lines) <= 2*maxNamedPods {
			for _, line := range lines {
				job.Logf(jobs.Info, "%s", line)
			}
		}
	}
}

// afterFirstLook passes on every look but the first.
func afterFirstLook(report await.Reporter) await.Reporter {
	looked := false
	return func(look *await.Look) {
		if looked {
			report(look)
		}
		looked = true
	}
}

// logReadyCount logs each further tenth of the pods that is ready.
func logReadyCount(job *jobs.Job) await.Reporter {
	return func(look *await.Look) {
		before, now := job.Record().Progress.Ready, look.Progress
		if !look.Met && now.Desired > 1 && now.Ready*10/now.Desired > before*10/now.Desired {
			job.Logf(jobs.Info, "%s", phrase.Ready(now.Ready, now.Desired))
		}
	}
}
