package diagnose

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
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
	return c.restartsAfter(exit.ExitCode) || s.planned(c, exit) || exit.Reason == restartingAll || holds(s.Pod, corev1.AllContainersRestarting)
}

// restartsAlways reports whether the pod is meant to keep running, whatever the policies of its containers.
func (s *subject) restartsAlways() bool {
	return s.Spec.RestartPolicy != corev1.RestartPolicyNever && s.Spec.RestartPolicy != corev1.RestartPolicyOnFailure
}

// endsByOwnPolicies reports whether a pod that is meant to keep running can succeed
// nevertheless, because each of its containers has a policy that lets it end.
func (s *subject) endsByOwnPolicies() bool {
	for c := range containers(s.Pod) {
		if !c.init && c.restartsAfter(0) {
			return false
		}
	}
	return s.restartsAlways()
}

// FinalExit returns how a pod's app has ended, if the kubelet will not start it again.
func FinalExit(pod *corev1.Pod) *corev1.ContainerStateTerminated {
	s := subject{Pod: pod}
	if app := s.app(); app.spec != nil && s.endedForGood(app) {
		return app.State.Terminated
	}
	return nil
}
