package diagnose

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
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
func (s *subject) killBegun(c container) *Cause {
	if !s.beingKilled(c) {
		return nil
	}
	why := s.whyExited(c, &corev1.ContainerStateTerminated{StartedAt: c.State.Running.StartedAt})
	cause := &Cause{
		Reason: why.reason, Message: "container " + c.Name + " " + why.what, Hint: why.hint, Logs: CurrentRun,
		Exits: s.exits(c) + 1 - s.memory.earlierExits[c.Name],
	}
	if s.exits(c) > 0 {
		cause.Message += fmt.Sprintf(", %d times", s.exits(c)+1)
	}
	if cause.Message = withDetail(cause.Message, why.detail); cause.Exits <= s.policy.MaxRestarts {
		cause.Fails = AtDeadline
	}
	return cause
}

// countExits adds up the exits of all containers, and reports whether one more has been begun by the kubelet.
func (s *subject) countExits() (exits int32, killing bool) {
	for c := range containers(s.Pod) {
		if exits += s.ends(c) - s.memory.planned[c.Name].watched; s.beingKilled(c) {
			exits, killing = exits+1, true
		}
	}
	return exits, killing
}

// LivenessTime returns how long a liveness probe, which may be nil, can take to fail once through.
func LivenessTime(probe *corev1.Probe) time.Duration {
	const defaultPeriod, defaultTimeout, defaultFailures, day = 10, 1, 3, 24 * 60 * 60
	if probe == nil {
		return 0
	}
	try := int64(cmp.Or(probe.PeriodSeconds, defaultPeriod)) + int64(cmp.Or(probe.TimeoutSeconds, defaultTimeout))
	return time.Duration(min(int64(probe.InitialDelaySeconds)+try*(int64(cmp.Or(probe.FailureThreshold, defaultFailures))+1), day)) * time.Second
}

// LivenessDecidedBy returns when the app's liveness probe will have had that time, counted from when the container had started
// and passed any startup probe. Where no container is the app's, all count. It is zero for a pod with no such probe.
func LivenessDecidedBy(pod *corev1.Pod, now time.Time) (latest time.Time) {
	app := AppContainer(pod)
	for c := range containers(pod) {
		if app != nil && c.spec != app || c.spec.LivenessProbe == nil || c.State.Running == nil {
			continue
		}
		since := c.State.Running.StartedAt.Time
		// A pod does not show when its startup probe passed, but it was no later than this.
		if ready := condition(pod, corev1.ContainersReady); c.spec.StartupProbe != nil && ready != nil {
			since = ready.LastTransitionTime.Time
		}
		if decided := Earliest(since, now).Add(LivenessTime(c.spec.LivenessProbe)); decided.After(latest) {
			latest = decided
		}
	}
	return latest
}
