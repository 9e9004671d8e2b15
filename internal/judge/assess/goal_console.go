package assess

import (
	"time"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// ConsoleEnded is CommandEnded for a console, which also fails once no one has been attached for judge.ConsoleKeptFor.
//
// That time runs from when this wait saw the pod's mark change. So it begins anew under a new leader, and after an outage.
func ConsoleEnded(ref snapshot.PodRef, timeout time.Duration, limits judge.WaitLimits) Goal {
	var mark string
	var changedAt time.Time
	return CommandEnded(ref, timeout, limits).amended(func(s *State, r *Result) {
		if !r.CommandRunning {
			return
		}
		pod := s.Pods[ref.UID]
		if latest := pod.Object.Annotations[judge.AnnotationConsole]; latest != mark || changedAt.IsZero() {
			mark, changedAt = latest, s.Now
		}
		// Whoever made the last mark may have stayed until just before the next was due.
		until := diagnose.Latest(changedAt, s.Objects.Recovered).Add(judge.ConsoleMarkInterval + judge.ConsoleKeptFor)
		if s.Now.Before(until) {
			r.lookAgainAt(until)
			return
		}
		r.fail(&judge.Failure{
			Reason: judge.Interrupted, Container: ref.Container, Message: "no one has been attached to the console for a minute",
			Hint: "What it was doing may be half done. For work that must go on by itself, start a run with no terminal.",
		}, pod)
	})
}
