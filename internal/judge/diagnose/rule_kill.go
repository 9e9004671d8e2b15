package diagnose

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// beingKilled reports whether the kubelet has begun to stop a container that still shows as running, and
// may for its whole grace period. A kill in the second of the start is taken for that of the run before.
func (s *subject) beingKilled(c container) bool {
	if !s.policy.Watching || c.State.Running == nil {
		return false
	}
	kill := s.lastKill(c)
	return kill != nil && kill.at.Truncate(time.Second).After(c.State.Running.StartedAt.Time)
}

// killBegun names a container whose exit is certain, and counts that exit already.
func (s *subject) killBegun(c container) *judge.Failure {
	if !s.beingKilled(c) {
		return nil
	}
	why := s.whyExited(c, &corev1.ContainerStateTerminated{StartedAt: c.State.Running.StartedAt})
	cause := &judge.Failure{
		Reason: why.reason, Message: "container " + c.Name + " " + why.what, Hint: why.hint, ManifestHint: why.manifestHint,
		Clues: judge.Clues{Logs: judge.CurrentRun, Exits: s.exits(c) + 1 - s.memory.earlierExits[c.Name]},
	}
	if s.exits(c) > 0 {
		cause.Message += fmt.Sprintf(", %d times", s.exits(c)+1)
	}
	cause.Message = WithDetail(cause.Message, why.detail)
	if cause.Exits <= s.policy.MaxRestarts {
		cause.Fails = judge.AtDeadline
	}
	return cause
}

// countExits adds up the exits of all containers, and reports whether one more has been begun by the kubelet.
func (s *subject) countExits() (exits int32, killing bool) {
	for c := range containers(s.Pod) {
		exits += s.ends(c) - s.memory.planned[c.Name].watched
		if s.beingKilled(c) {
			exits, killing = exits+1, true
		}
	}
	return exits, killing
}
