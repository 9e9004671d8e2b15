package diagnose

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// When an exit matches a rule with the action RestartAllContainers, the kubelet removes all of the pod's containers,
// and starts them again with no back-off. It adds one to each restart count at once. In place of each
// container's last exit, even that of the one at fault, it writes a record with exit code 137 and no times.

// restartingAll is the reason of such a record.
const restartingAll = "RestartingAllContainers"

// canRestartAll reports whether an exit of this container can restart all of the pod's.
func (c container) canRestartAll() bool {
	return slices.ContainsFunc(c.spec.RestartPolicyRules, func(rule corev1.ContainerRestartRule) bool {
		return rule.Action == corev1.ContainerRestartRuleActionRestartAllContainers
	})
}

// droppedExit returns the record that Kubernetes 1.35 drops once the container runs again, or nil if there was none.
// Only a pod with such a rule has the condition.
func (c container) droppedExit() *corev1.ContainerStateTerminated {
	if c.RestartCount == 0 || condition(c.pod, corev1.AllContainersRestarting) == nil {
		return nil
	}
	return &corev1.ContainerStateTerminated{Reason: restartingAll, ExitCode: 137}
}

// restartedBy returns the containers whose exit may have had this one removed, the likeliest first.
func (c container) restartedBy() (suspects []container) {
	for other := range containers(c.pod) {
		switch {
		case !other.canRestartAll():
		case other.spec == c.spec:
			suspects = slices.Insert(suspects, 0, other)
		case other.init && !other.sidecar() && !c.init:
			// This init container had succeeded before the other one could start.
		default:
			suspects = append(suspects, other)
		}
	}
	return suspects
}

// restartedWithAll is the ending of a container whose own record the kubelet has replaced.
func (c container) restartedWithAll() ending {
	what := "was restarted with all of the pod's containers, after one of them exited"
	if c.canRestartAll() && len(c.restartedBy()) == 1 {
		what = "exited, and so had all of the pod's containers restarted"
	}
	return ending{reason: judge.CrashLoop, what: what,
		hint: "A restart rule with the action RestartAllContainers has matched an exit code. The node keeps no record of that exit, so look in your stored logs."}
}
