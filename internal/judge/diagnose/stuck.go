package diagnose

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/podsvc/podsvc/internal/judge"
)

// StuckAfter is how long a pod may outlive its grace period.
const StuckAfter = 10 * time.Second

// GracePeriod returns how long a pod's containers are given to stop, with their pre-stop hooks.
func GracePeriod(pod *corev1.PodSpec) time.Duration {
	if pod.TerminationGracePeriodSeconds == nil {
		return corev1.DefaultTerminationGracePeriodSeconds * time.Second
	}
	return time.Duration(*pod.TerminationGracePeriodSeconds) * time.Second
}

// DeletedAt returns when a terminating pod was asked to stop.
func DeletedAt(pod *corev1.Pod) time.Time {
	return pod.DeletionTimestamp.Add(-time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second)
}

// StuckAt returns when a terminating pod counts as stuck. Once the containers
// have stopped, the kubelet moves the deletion timestamp back to the time of the
// request, which must not cut short the time that a finalizer gets.
func StuckAt(pod *corev1.Pod) time.Time {
	end := pod.DeletionTimestamp.Time
	if left := pod.DeletionGracePeriodSeconds; left != nil && *left == 0 {
		end = end.Add(GracePeriod(&pod.Spec))
	}
	return end.Add(StuckAfter)
}

func stuck(pod *corev1.Pod) *judge.Failure {
	cause := &judge.Failure{Reason: judge.TerminationStuck}
	overdue := fmt.Sprintf("pod %s has outlived its grace period by %s", pod.Name, StuckAfter)
	if len(pod.Finalizers) > 0 {
		cause.Message = fmt.Sprintf("%s, held by finalizer %s", overdue, strings.Join(pod.Finalizers, ", "))
		cause.Hint = "Fix the controller that owns the finalizer, or remove the finalizer. podsvc can count such a pod as gone (ignore_stuck)."
		cause.ManifestHint = "Fix the controller that owns the finalizer, or remove the finalizer."
	} else {
		cause.Message = fmt.Sprintf("%s: node %s has not confirmed that it stopped", overdue, pod.Spec.NodeName)
		cause.Hint = "Check the node and its kubelet; the containers may still be running. podsvc can count such a pod as gone (ignore_stuck)."
		cause.ManifestHint = "Check the node and its kubelet; the containers may still be running."
	}
	return cause
}
