package diagnose

import (
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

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
