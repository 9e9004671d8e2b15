package diagnose

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// CommandWarnings returns what has gone wrong in a pod that runs a command, without failing that command.
func CommandWarnings(pod *corev1.Pod) (warnings []judge.Warning) {
	s := subject{Pod: pod}
	app := s.app()
	if app.spec == nil || !app.started() {
		return nil
	}
	appExit := app.State.Terminated
	if appExit != nil && appExit.ExitCode == 0 && appExit.Reason == "OOMKilled" {
		warnings = append(warnings, judge.Warning{Reason: judge.OOMKilled, Message: "the command exited with code 0, but one of its processes " + app.outOfMemory().what})
	}
	for c := range containers(pod) {
		if c.spec == app.spec || !c.lasting() {
			continue
		}
		if fault := s.sidecarFault(c, appExit); fault != "" {
			warnings = append(warnings, judge.Warning{Reason: judge.SidecarFailed, Message: "sidecar " + c.Name + " " + fault})
		}
	}
	return warnings
}

// sidecarFault says how a container beside the app has failed, or returns "".
func (s *subject) sidecarFault(c container, appExit *corev1.ContainerStateTerminated) string {
	exit := c.State.Terminated
	// The kubelet stops the others once the pod is deleted, and a native sidecar once the app has ended.
	if exit == nil || s.DeletionTimestamp != nil || c.sidecar() && appExit != nil && !exit.FinishedAt.Before(&appExit.FinishedAt) {
		exit = c.LastTerminationState.Terminated
	}
	switch {
	case exit != nil && exit.Reason == "OOMKilled":
		return c.outOfMemory().what
	case exit != nil && exit.Reason == restartingAll:
		return c.restartedWithAll().what
	case exit != nil && exit.Reason == "StartError":
		return "could not be started"
	case exit != nil && s.faultyExit(c, exit):
		return fmt.Sprintf("exited with code %d", exit.ExitCode)
	case exit == nil && c.State.Waiting != nil && !c.beingMade():
		return "could not be started"
	default:
		return ""
	}
}

// MeshWarnings warns of a TCP readiness probe in a pod whose ports all lead to a service mesh's proxy.
// Istio rewrites such a probe unless it is told not to, so a pod that still has one is not protected.
func MeshWarnings(pod *corev1.Pod) []judge.Warning {
	var proxy, probed string
	for c := range containers(pod) {
		switch probe := c.spec.ReadinessProbe; {
		case c.Name == "linkerd-proxy" || c.Name == "istio-proxy":
			proxy = c.Name
		case probe != nil && probe.TCPSocket != nil:
			probed = c.Name
		}
	}
	if proxy == "" || probed == "" {
		return nil
	}
	return []judge.Warning{{Reason: judge.ProbeProvesNothing, Message: fmt.Sprintf(
		"%s accepts every connection, so the TCP readiness probe of container %s passes even if the app does not listen: give it an httpGet, grpc or exec probe",
		proxy, probed)}}
}
