package diagnose

import (
	"time"

	"github.com/podsvc/podsvc/internal/judge"
)

// Stage is how far a pod has come on its way up. Stages compare in that order.
type Stage int

// The stages of a pod.
const (
	StageScheduling Stage = iota
	StagePulling
	StageStarting
	StageRunning
)

func (s Stage) String() string { return [...]string{"scheduling", "pulling", "starting", "running"}[s] }

func (s *subject) stage(finding Finding, cause *judge.Failure) Stage {
	switch {
	case finding.Available, finding.Completed:
		return StageRunning
	case s.Spec.NodeName == "":
		return StageScheduling
	case cause != nil && cause.OfPull:
		return StagePulling
	case cause != nil:
		return StageStarting
	}
	// Containers are made in order, so the first that is not yet made is the one being worked on.
	for c := range containers(s.Pod) {
		if !c.lasting() && c.State.Running != nil {
			break
		}
		if c.beingMade() {
			if c.RestartCount == 0 && s.lastEvent(c.Name, "", "Pulled") == nil {
				return StagePulling
			}
			break
		}
	}
	return StageStarting
}

// pullingSince returns when the oldest pull that is under way began, or the zero time.
func (s *subject) pullingSince() time.Time {
	var since time.Time
	for c := range containers(s.Pod) {
		if _, start := s.awaitedPull(c); start != nil {
			since = Earliest(since, start.Time)
		}
	}
	return since
}
