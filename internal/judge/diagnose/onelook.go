package diagnose

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// RecentFor is how long exits and evictions are held against a process that is up again.
const RecentFor = 10 * time.Minute

// OneLookPolicy returns the policy for asking how a pod stands now, with no memory of earlier looks. The
// rules are those of a job. What a job learns by waiting is read from the pod's own times instead, and
// Fatal means that the pod has a problem now. Whether a pod with no such problem is overdue is left to the caller.
func OneLookPolicy() Policy {
	limits := judge.DefaultWaitLimits()
	limits.MaxRestarts = 0 // exitCountsAtOneLook forgives an exit instead.
	return Policy{WaitLimits: limits, OneLook: true, Watching: true}
}

// WeighSince is Weigh for one look, at a cause that has been there since a known time.
func WeighSince(cause *judge.Failure, since, now time.Time, graces Graces) Problem {
	problem := Problem{Cause: cause}
	if cause == nil {
		return problem
	}
	grace, timed := cause.Fails.Grace(graces.Grace)
	problem.WaitsForRoom = graces.MakingRoom && cause.Fails.NeedsRoom()
	problem.Fatal = cause.Fails == judge.AtOnce || timed && !problem.WaitsForRoom && !now.Before(since.Add(grace))
	return problem
}

func (s *subject) weighAtOneLook(cause *judge.Failure) Problem {
	problem := WeighSince(cause, s.CreationTimestamp.Time, s.now, s.policy.Graces())
	if s.lostReadiness() {
		problem.Fatal = true
		if cause == nil || cause.Reason == judge.ReadinessFailed {
			problem.Cause = s.noLongerReady()
		}
	}
	problem.Memory = s.memory
	return problem
}

// exitCountsAtOneLook reports whether a container's last exit says anything about the present.
func (s *subject) exitCountsAtOneLook(c container, exit *corev1.ContainerStateTerminated) bool {
	running := c.State.Running
	switch {
	case running == nil:
		return true
	case s.now.Sub(exit.FinishedAt.Time) >= RecentFor:
		return false
	case s.exits(c) >= 2, s.lostReadiness() && !ReadyChangedAt(s.Pod).After(running.StartedAt.Time):
		return true
	}
	// After one exit, it is enough that the probe which caused it is failing again.
	failing := s.lastEvent(c.Name, "Liveness probe", "Unhealthy")
	return s.killedFor(c, exit) == judge.LivenessFailed && failing != nil && failing.Time.After(running.StartedAt.Time)
}

// lostReadiness reports whether the pod has been ready, and no longer is. The Ready condition
// of a pod that has never been ready dates from before its containers started.
func (s *subject) lostReadiness() bool {
	if s.DeletionTimestamp != nil || s.ended() || s.completed() || holds(s.Pod, corev1.PodReady) || PartlyDone(s.Pod) {
		return false
	}
	for c := range containers(s.Pod) {
		var started time.Time
		if earlier := c.LastTerminationState.Terminated; earlier != nil && earlier.StartedAt.Unix() > 0 {
			started = earlier.StartedAt.Time
		} else if c.State.Running != nil {
			started = c.State.Running.StartedAt.Time
		}
		if !c.init && !started.IsZero() && ReadyChangedAt(s.Pod).After(started) {
			return true
		}
	}
	return false
}

// PartlyDone reports whether a pod that runs to completion has a container that is done, and
// only ready ones beside it. Such a pod is at work, though Kubernetes no longer calls it ready.
func PartlyDone(pod *corev1.Pod) (done bool) {
	for c := range containers(pod) {
		if exit := c.State.Terminated; !c.init && exit != nil && exit.ExitCode == 0 && !c.restartsAfter(0) {
			done = true
		} else if !c.init && !c.Ready {
			return false
		}
	}
	return done && !(&subject{Pod: pod}).restartsAlways()
}

// Preparing reports whether a pod that runs to completion is in an init container, which may be most of its work.
func Preparing(pod *corev1.Pod) bool {
	return !(&subject{Pod: pod}).restartsAlways() && anyContainer(pod, func(c container) bool { return !c.lasting() && c.State.Running != nil })
}

// noLongerReady is the cause of a pod that has lost its readiness, with no graver fault.
func (s *subject) noLongerReady() *judge.Failure {
	for c := range containers(s.Pod) {
		if c.State.Running != nil && !c.Ready && c.lasting() {
			return &judge.Failure{
				Reason: judge.ReadinessFailed, Container: c.Name,
				Message: WithDetail("container "+c.Name+" was ready, and no longer is", s.probeOutput(c, "Readiness")),
				Hint:    "The readiness probe passed before, and fails now. Check what the app depends on, and whether it is overloaded.",
				Clues:   judge.Clues{Logs: judge.CurrentRun},
			}
		}
	}
	if gate := s.gateClosed(); gate != nil {
		return gate
	}
	if !holds(s.Pod, corev1.ContainersReady) {
		return &judge.Failure{Reason: judge.ReadinessFailed, Message: "the pod was ready, and no longer is", Hint: "A container is being made anew. If that lasts, check the pod's node."}
	}
	return &judge.Failure{
		Reason: judge.ReadinessFailed, Message: fmt.Sprintf("the pod was ready, and no longer is, because node %s has stopped reporting", s.Spec.NodeName),
		Hint: "Check that the node is up. Kubernetes replaces the pod if the node stays away.",
	}
}

// LastExit returns the latest end of one of a pod's containers, or nil. An init container's success is none.
func LastExit(pod *corev1.Pod) (last *corev1.ContainerStateTerminated) {
	for c := range containers(pod) {
		exit := c.lastExit()
		if exit == nil || c.init && exit.ExitCode == 0 && (!c.sidecar() || pod.Spec.RestartPolicy != corev1.RestartPolicyAlways) {
			continue
		}
		if last == nil || !exit.FinishedAt.Before(&last.FinishedAt) {
			last = exit
		}
	}
	return last
}
