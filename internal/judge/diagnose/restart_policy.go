package diagnose

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// restartPolicy returns the container's own policy, or else the pod's.
func (c container) restartPolicy() corev1.RestartPolicy {
	if c.spec.RestartPolicy != nil {
		return corev1.RestartPolicy(*c.spec.RestartPolicy)
	}
	return c.pod.Spec.RestartPolicy
}

// restartsAfter reports whether the kubelet starts the container again after this exit code, by a rule or by its policy.
func (c container) restartsAfter(code int32) bool {
	matches := func(rule corev1.ContainerRestartRule) bool {
		codes := rule.ExitCodes
		return codes != nil && slices.Contains(codes.Values, code) == (codes.Operator == corev1.ContainerRestartRuleOnExitCodesOpIn)
	}
	policy := c.restartPolicy()
	return slices.ContainsFunc(c.spec.RestartPolicyRules, matches) ||
		policy != corev1.RestartPolicyNever && (policy != corev1.RestartPolicyOnFailure || code != 0)
}

// endedForGood reports whether the container has ended, and the kubelet will not start it again.
func (s *subject) endedForGood(c container) bool {
	exit := c.State.Terminated
	return exit != nil && !s.restartFollows(c, exit)
}

// restartFollows reports whether the kubelet starts the container again after this end.
func (s *subject) restartFollows(c container, exit *corev1.ContainerStateTerminated) bool {
	return c.restartsAfter(exit.ExitCode) || s.isPlanned(c, exit) || exit.Reason == restartingAll || holds(s.Pod, corev1.AllContainersRestarting)
}

// restartsAlways reports whether the pod is meant to keep running, whatever the policies of its containers.
func (s *subject) restartsAlways() bool {
	return s.Spec.RestartPolicy != corev1.RestartPolicyNever && s.Spec.RestartPolicy != corev1.RestartPolicyOnFailure
}

// endsByOwnPolicies reports whether a pod that is meant to keep running can succeed
// nevertheless, because each of its containers has a policy that lets it end.
func (s *subject) endsByOwnPolicies() bool {
	return s.restartsAlways() && !anyContainer(s.Pod, func(c container) bool { return !c.init && c.restartsAfter(0) })
}

// FinalExit returns how a pod's app has ended, if the kubelet will not start it again.
func FinalExit(pod *corev1.Pod) *corev1.ContainerStateTerminated {
	s := subject{Pod: pod}
	if app := s.app(); app.spec != nil && s.endedForGood(app) {
		return app.State.Terminated
	}
	return nil
}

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
		case !other.lasting() && !c.init:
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
