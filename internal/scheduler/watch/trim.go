package watch

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/scheduler/manifest"
)

// podOf keeps of a pod what package diagnose and the pod routes read. The rest,
// above all managedFields, env and volumes, is most of a pod's size.
func podOf(pod *corev1.Pod) *Pod {
	trimmed := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, Labels: pod.Labels, Finalizers: pod.Finalizers,
			CreationTimestamp: pod.CreationTimestamp, DeletionTimestamp: pod.DeletionTimestamp,
			DeletionGracePeriodSeconds: pod.DeletionGracePeriodSeconds,
		},
		Spec: corev1.PodSpec{
			InitContainers: trimContainers(pod.Spec.InitContainers), Containers: trimContainers(pod.Spec.Containers),
			RestartPolicy: pod.Spec.RestartPolicy, TerminationGracePeriodSeconds: pod.Spec.TerminationGracePeriodSeconds,
			NodeName: pod.Spec.NodeName, ReadinessGates: pod.Spec.ReadinessGates, SchedulingGates: pod.Spec.SchedulingGates,
		},
		Status: corev1.PodStatus{
			Phase: pod.Status.Phase, Reason: pod.Status.Reason, Message: pod.Status.Message, Conditions: pod.Status.Conditions,
			NominatedNodeName: pod.Status.NominatedNodeName, PodIP: pod.Status.PodIP, StartTime: pod.Status.StartTime,
			InitContainerStatuses: trimStatuses(pod.Status.InitContainerStatuses),
			ContainerStatuses:     trimStatuses(pod.Status.ContainerStatuses),
		},
	}
	if job, stamped := pod.Annotations[manifest.AnnotationJob]; stamped && len(pod.Spec.SchedulingGates) > 0 {
		trimmed.Annotations = map[string]string{manifest.AnnotationJob: job}
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	return &Pod{Meta: metaOf(podKind, pod, pod.Labels), Object: trimmed, Replicated: owner != nil && owner.Kind == "ReplicaSet"}
}

func trimContainers(containers []corev1.Container) []corev1.Container {
	trimmed := make([]corev1.Container, len(containers))
	for i := range containers {
		c := &containers[i]
		trimmed[i] = corev1.Container{
			Name: c.Name, Image: c.Image, RestartPolicy: c.RestartPolicy,
			LivenessProbe: c.LivenessProbe, ReadinessProbe: c.ReadinessProbe, StartupProbe: c.StartupProbe,
			Resources: corev1.ResourceRequirements{Limits: c.Resources.Limits},
		}
		if c.Lifecycle != nil && c.Lifecycle.PostStart != nil {
			trimmed[i].Lifecycle = &corev1.Lifecycle{PostStart: &corev1.LifecycleHandler{}}
		}
		if len(c.Command) > 0 {
			trimmed[i].Command = []string{c.Command[0]}
		} else if len(c.Args) > 0 {
			trimmed[i].Args = []string{c.Args[0]}
		}
	}
	return trimmed
}

func trimStatuses(statuses []corev1.ContainerStatus) []corev1.ContainerStatus {
	trimmed := make([]corev1.ContainerStatus, len(statuses))
	for i := range statuses {
		s := &statuses[i]
		trimmed[i] = corev1.ContainerStatus{
			Name: s.Name, State: s.State, LastTerminationState: s.LastTerminationState,
			Ready: s.Ready, Started: s.Started, RestartCount: s.RestartCount,
		}
	}
	return trimmed
}
