package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// startFailed names a container that the runtime cannot start. One that may
// start next time is left to the rule for exits, or gets a grace.
func (s *subject) startFailed(c container) *judge.Failure {
	var said string
	switch exit := c.lastExit(); {
	case slices.Contains([]string{"RunContainerError", "CreateContainerError", "CreateContainerConfigError", "PreCreateHookError", "PreStartHookError"}, c.waitingFor()):
		said = c.State.Waiting.Message
	case c.State.Running == nil && !c.beingMade() && exit != nil && exit.Reason == "StartError":
		said = exit.Message
	default:
		return nil
	}

	cause := &judge.Failure{Reason: judge.StartFailed, Message: WithDetail("container "+c.Name+" cannot be started", kubeletAside.ReplaceAllString(c.runtimeError(said), ""))}
	if exit := c.lastExit(); exit != nil {
		cause.ExitCode = &exit.ExitCode
	}
	switch {
	case mentions(said, "container has runasnonroot"):
		cause.Hint = "The pod must not run as root. Give the image a numeric USER, or have the app run as one (run_as_user)."
		cause.ManifestHint = "The pod must not run as root. Give the image a numeric USER, or have the app run as one (runAsUser)."
	case mentions(said, "no command specified", "executable file not found", "executable file `"),
		mentions(said, "` exists but it is not executable", "` is not a regular file"),
		mentions(said, `exec: "`, "open executable") &&
			mentions(said, "no such file", "permission denied", "is a directory", "not a directory", "not permitted"):
		cause.Hint = "Check that the command, or the image's entrypoint, names an executable file in the image."
	case c.waitingFor() == "CreateContainerError" && tooSmallToStart(said):
		// CRI-O starts the container's first process while creating it, so no exit is counted.
		why := c.outOfMemory()
		cause.Reason, cause.Fails, cause.Message, cause.Hint = why.reason, judge.AfterConfigGrace, "container "+c.Name+" "+why.what, why.hint
	case mentions(said, "imagevolumemountfailed"):
		cause.Reason, cause.Fails = judge.MountFailed, judge.AfterConfigGrace
		cause.Message = WithDetail("container "+c.Name+" cannot mount an image volume", strings.TrimPrefix(said, "ImageVolumeMountFailed: "))
		cause.Hint = "Check that the volume's image has the mount's subPath, and that the node's container runtime supports image volumes."
	case slices.Contains([]string{"CreateContainerError", "PreCreateHookError", "PreStartHookError"}, c.waitingFor()):
		// These hooks are the kubelet's own, which assign CPUs and memory.
		cause.Fails = judge.AfterConfigGrace
		cause.Hint = "This is likely the node's fault, not the app's. Try again, or have the node's container runtime checked."
	default:
		return nil
	}
	return cause
}

// kubeletAside matches the ids with which the kubelet ends its refusal to start a container.
var kubeletAside = regexp.MustCompile(` \(pod: "[^"]*", container: [^)]*\)`)

// namesProgram matches the errors in which runc or crun may quote the program.
var namesProgram = regexp.MustCompile("(^|\\s)exec[: ]|executable |`")

// runtimeError returns what the runtime said, unless that would quote a program
// name into which an env value was put.
func (c container) runtimeError(said string) string {
	argv := slices.Concat(c.spec.Command, c.spec.Args)
	if len(argv) > 0 && strings.Contains(strings.ReplaceAll(argv[0], "$$", ""), "$(") && namesProgram.MatchString(said) {
		return fmt.Sprintf("%s does not name an executable file", argv[0])
	}
	return said
}

func (s *subject) configMissing(c container) *judge.Failure {
	if c.waitingFor() != "CreateContainerConfigError" {
		return nil
	}
	cause := &judge.Failure{
		Reason: judge.ConfigMissing, Fails: judge.AfterConfigGrace,
		Message:      WithDetail("container "+c.Name+" lacks its configuration", c.State.Waiting.Message),
		Hint:         "Create the Secret, ConfigMap or key. If it is the release's own Secret, deploy the release with its configuration again.",
		ManifestHint: "Create the Secret, ConfigMap or key.",
	}
	if mentions(c.State.Waiting.Message, "couldn't parse env file", " not found in file ", "referenced by filekeyref") {
		cause.ManifestHint, cause.Hint = "", "A variable comes from a file (fileKeyRef). Check that an init container writes that file, with a line KEY='value' for the variable."
	}
	return cause
}

// WithoutEnvValues returns an event as it may be shown: without an env value that the
// runtime has quoted as part of a container's command.
func WithoutEnvValues(pod *corev1.Pod, event judge.Event) judge.Event {
	for c := range containers(pod) {
		if c.Name == event.Container && event.Reason == "Failed" {
			event.Message = c.runtimeError(event.Message)
		}
	}
	return event
}

// HideEnvValues does the same to the messages in a pod's status, in place.
func HideEnvValues(pod *corev1.Pod) {
	for c := range containers(pod) {
		for _, state := range []corev1.ContainerState{c.State, c.LastTerminationState} {
			if state.Waiting != nil {
				state.Waiting.Message = c.runtimeError(state.Waiting.Message)
			}
			if state.Terminated != nil && state.Terminated.Reason == "StartError" {
				state.Terminated.Message = c.runtimeError(state.Terminated.Message)
			}
		}
	}
}

// The runtime reports a container as started before it executes the program. If
// that fails, the only trace is exit code 1 or 255, and one line of output.

// execError matches that line as runc 1.1 and later, older ones, and crun write it.
var execError = regexp.MustCompile(`(?i)^(exec /.*|standard_init_linux\.go:\d+: exec user process caused|(\{"msg":")?exec container process .*)` +
	`:? "?(exec format error|no such file or directory|permission denied)("|",.*\})?$`)

func mayBeExecError(exit *corev1.ContainerStateTerminated) bool {
	return (exit.ExitCode == 1 || exit.ExitCode == 255) && exit.FinishedAt.Sub(exit.StartedAt.Time) <= 2*time.Second
}

// WithOutput returns the memory with all that a container has printed, which a
// cause with WantsOutput asks for.
func (m Memory) WithOutput(container, output string) Memory {
	m.outputRead = true
	if line := strings.TrimSpace(output); execError.MatchString(line) {
		m.execErrorOf, m.execError = container, line
	}
	return m
}

func (s *subject) execFailed(c container) *judge.Failure {
	exit := c.lastExit()
	if s.memory.execErrorOf != c.Name || exit == nil {
		return nil
	}
	return &judge.Failure{
		Reason: judge.StartFailed, ExitCode: &exit.ExitCode,
		Message: WithDetail("container "+c.Name+" cannot be started", c.runtimeError(s.memory.execError)),
		Hint: "The file is there, but the node cannot execute it. Check a script's #! line and that it has no Windows line " +
			"endings, and that a binary suits the node's architecture and the image's C library.",
	}
}
