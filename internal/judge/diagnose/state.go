package diagnose

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// State is one of the nine states in which podsvc shows a pod.
type State string

// The states of a pod.
const (
	Initializing State = "initializing"
	Creating     State = "creating"
	Starting     State = "starting"
	Up           State = "up"
	Terminating  State = "terminating"
	Down         State = "down"
	Destroyed    State = "destroyed"
	Crashed      State = "crashed"
	Error        State = "error"
)

// Status is what a pod says of itself, with no events and no clock.
type Status struct {
	State State
	// Reason and Message are Kubernetes' own, where it gives any.
	Reason, Message string
	Ready           bool
}

// StatusOf returns a pod's status; a nil pod is Destroyed.
func StatusOf(pod *corev1.Pod) Status {
	switch {
	case pod == nil:
		return Status{State: Destroyed}
	case pod.DeletionTimestamp != nil:
		return Status{State: Terminating}
	case pod.Status.Phase == corev1.PodSucceeded:
		return Status{State: Down, Reason: "Completed"}
	case pod.Status.Phase == corev1.PodFailed:
		status, _ := containerFault(pod)
		if pod.Status.Reason != "" {
			status = Status{Reason: pod.Status.Reason, Message: pod.Status.Message}
		}
		status.State = Crashed
		return status
	case pod.Status.Phase == corev1.PodUnknown:
		return Status{State: Error, Reason: "Unknown", Message: pod.Status.Message}
	}
	if status, faulty := containerFault(pod); faulty {
		return status
	}
	if pod.Status.Phase != corev1.PodRunning {
		return pendingStatus(pod)
	}
	if ready(pod) {
		return Status{State: Up, Ready: true}
	}
	status := Status{State: Starting}
	if c := condition(pod, corev1.PodReady); c != nil {
		status.Reason, status.Message = c.Reason, c.Message
	}
	return status
}

// ready does not take the Ready condition alone, which may trail the containers.
func ready(pod *corev1.Pod) bool {
	unready := anyContainer(pod, func(c container) bool { return c.lasting() && (!c.Ready || c.State.Running == nil) })
	return !unready && len(pod.Spec.Containers) > 0 && holds(pod, corev1.PodReady)
}

// containerFault finds a container that waits on a fault, or has ended when it
// should not have. The app's own comes before any other's.
func containerFault(pod *corev1.Pod) (status Status, faulty bool) {
	s, app := subject{Pod: pod}, AppContainer(pod)
	for c := range containers(pod) {
		if faulty && c.spec != app {
			continue
		}
		if exit := c.State.Terminated; exit != nil && s.faultyExit(c, exit) && !s.isPlanned(c, exit) {
			status, faulty = Status{State: Error, Reason: exit.Reason, Message: c.runtimeError(exit.Message)}, true
		} else if c.State.Waiting != nil && !c.beingMade() {
			status, faulty = Status{State: Error, Reason: c.State.Waiting.Reason, Message: c.runtimeError(c.State.Waiting.Message)}, true
		}
	}
	return status, faulty
}

// faultyExit reports whether an end is one: exit 0 is, where the container is meant to keep running.
func (s *subject) faultyExit(c container, exit *corev1.ContainerStateTerminated) bool {
	return exit.ExitCode != 0 || c.sidecar() || !c.init && (s.restartsAlways() || c.restartsAfter(0))
}

func pendingStatus(pod *corev1.Pod) Status {
	if pod.Spec.NodeName == "" {
		status := Status{State: Initializing}
		if c := condition(pod, corev1.PodScheduled); c != nil && c.Status != corev1.ConditionTrue {
			status.Reason, status.Message = c.Reason, c.Message
		}
		return status
	}
	if len(pod.Spec.InitContainers) > 0 && !holds(pod, corev1.PodInitialized) {
		return Status{State: Initializing, Reason: "PodInitializing"}
	}
	return Status{State: Creating, Reason: "ContainerCreating"}
}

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
