package snapshot

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

// TrimPod keeps of a pod what package diagnose and the pod routes read. The rest,
// above all managedFields, env and most volumes, is most of a pod's size.
// app names the app's container, in case the pod has several. With "", all of them count alike.
func TrimPod(pod *corev1.Pod, app string) *Pod {
	trimmed := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, Labels: pod.Labels, Finalizers: pod.Finalizers,
			CreationTimestamp: pod.CreationTimestamp, DeletionTimestamp: pod.DeletionTimestamp,
			DeletionGracePeriodSeconds: pod.DeletionGracePeriodSeconds, ManagedFields: restartingResizes(pod),
		},
		Spec: corev1.PodSpec{
			InitContainers: trimContainers(pod.Spec.InitContainers), Containers: trimContainers(pod.Spec.Containers),
			RestartPolicy: pod.Spec.RestartPolicy, TerminationGracePeriodSeconds: pod.Spec.TerminationGracePeriodSeconds,
			NodeName: pod.Spec.NodeName, ReadinessGates: pod.Spec.ReadinessGates, SchedulingGates: pod.Spec.SchedulingGates,
			Volumes: trimVolumes(pod.Spec.Volumes), Resources: memoryLimitOf(pod.Spec.Resources),
		},
		Status: corev1.PodStatus{
			Phase: pod.Status.Phase, Reason: pod.Status.Reason, Message: pod.Status.Message, Conditions: pod.Status.Conditions,
			NominatedNodeName: pod.Status.NominatedNodeName, PodIP: pod.Status.PodIP, StartTime: pod.Status.StartTime,
			InitContainerStatuses: trimStatuses(pod.Status.InitContainerStatuses, pod.Spec.InitContainers),
			ContainerStatuses:     trimStatuses(pod.Status.ContainerStatuses, pod.Spec.Containers),
		},
	}
	if installation, isRun := pod.Annotations[judge.AnnotationInstallation]; isRun {
		trimmed.Annotations = map[string]string{judge.AnnotationJob: pod.Annotations[judge.AnnotationJob], judge.AnnotationInstallation: installation}
		for _, key := range []string{judge.AnnotationInput, judge.AnnotationConsole} {
			if mark, set := pod.Annotations[key]; set {
				trimmed.Annotations[key] = mark
			}
		}
	}
	if app != "" && len(pod.Spec.Containers) > 1 {
		metav1.SetMetaDataAnnotation(&trimmed.ObjectMeta, diagnose.AnnotationAppContainer, app)
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	return &Pod{Meta: metaOf(PodKind, pod, pod.Labels), Object: trimmed, Replicated: owner != nil && owner.Kind == "ReplicaSet"}
}

// TrimTemplate does the same for the spec of a pod template.
func TrimTemplate(pod *corev1.PodSpec) *corev1.PodSpec {
	trimmed := &corev1.PodSpec{
		InitContainers: trimContainers(pod.InitContainers), Containers: trimContainers(pod.Containers),
		RestartPolicy: pod.RestartPolicy, TerminationGracePeriodSeconds: pod.TerminationGracePeriodSeconds,
	}
	KeepPorts(trimmed, pod)
	return trimmed
}

// KeepPorts gives a trimmed spec its containers' ports back, which only a check reads.
func KeepPorts(trimmed, whole *corev1.PodSpec) {
	for i := range whole.InitContainers {
		trimmed.InitContainers[i].Ports = whole.InitContainers[i].Ports
	}
	for i := range whole.Containers {
		trimmed.Containers[i].Ports = whole.Containers[i].Ports
	}
}

func trimContainers(containers []corev1.Container) []corev1.Container {
	trimmed := make([]corev1.Container, len(containers))
	for i := range containers {
		c := &containers[i]
		trimmed[i] = corev1.Container{
			Name: c.Name, Image: c.Image, RestartPolicy: c.RestartPolicy, RestartPolicyRules: c.RestartPolicyRules,
			LivenessProbe: c.LivenessProbe, ReadinessProbe: c.ReadinessProbe, StartupProbe: c.StartupProbe,
			Resources: corev1.ResourceRequirements{Limits: c.Resources.Limits},
		}
		if slices.ContainsFunc(c.ResizePolicy, func(p corev1.ContainerResizePolicy) bool { return p.RestartPolicy == corev1.RestartContainer }) {
			trimmed[i].ResizePolicy = c.ResizePolicy
		}
		if c.Lifecycle != nil {
			trimmed[i].Lifecycle = &corev1.Lifecycle{PostStart: trimHook(c.Lifecycle.PostStart), PreStop: trimHook(c.Lifecycle.PreStop)}
		}
		if len(c.Command) > 0 {
			trimmed[i].Command = []string{c.Command[0]}
		} else if len(c.Args) > 0 {
			trimmed[i].Args = []string{c.Args[0]}
		}
	}
	return trimmed
}

// trimHook keeps that there is a hook and, if it only sleeps, for how long.
func trimHook(hook *corev1.LifecycleHandler) *corev1.LifecycleHandler {
	if hook == nil {
		return nil
	}
	return &corev1.LifecycleHandler{Sleep: hook.Sleep}
}

// restartingResizes keeps those of a pod's managedFields that say when a resize has restarted a container. Few pods have any.
func restartingResizes(pod *corev1.Pod) (resizes []metav1.ManagedFieldsEntry) {
	for _, write := range pod.ManagedFields {
		restarts := func(c corev1.Container) bool { return diagnose.RestartsContainer(write, &c) }
		if slices.ContainsFunc(pod.Spec.Containers, restarts) || slices.ContainsFunc(pod.Spec.InitContainers, restarts) {
			resizes = append(resizes, write)
		}
	}
	return resizes
}

// memoryLimitOf keeps only the memory limit, and returns nil if there is none.
func memoryLimitOf(resources *corev1.ResourceRequirements) *corev1.ResourceRequirements {
	if resources == nil || resources.Limits.Memory().IsZero() {
		return nil
	}
	return &corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceMemory: *resources.Limits.Memory()}}
}

// trimVolumes keeps the volumes that have an image or a claim, without an ephemeral one's template.
func trimVolumes(volumes []corev1.Volume) (trimmed []corev1.Volume) {
	for i := range volumes {
		source := corev1.VolumeSource{PersistentVolumeClaim: volumes[i].PersistentVolumeClaim, Image: volumes[i].Image}
		if volumes[i].Ephemeral != nil {
			source.Ephemeral = &corev1.EphemeralVolumeSource{}
		}
		if source.PersistentVolumeClaim != nil || source.Ephemeral != nil || source.Image != nil {
			trimmed = append(trimmed, corev1.Volume{Name: volumes[i].Name, VolumeSource: source})
		}
	}
	return trimmed
}

// trimStatuses keeps a container's memory limit only if it differs from that of the spec, as it does during a resize.
func trimStatuses(statuses []corev1.ContainerStatus, specs []corev1.Container) []corev1.ContainerStatus {
	trimmed := make([]corev1.ContainerStatus, len(statuses))
	for i := range statuses {
		s := &statuses[i]
		trimmed[i] = corev1.ContainerStatus{
			Name: s.Name, State: s.State, LastTerminationState: s.LastTerminationState,
			Ready: s.Ready, Started: s.Started, RestartCount: s.RestartCount, ImageID: s.ImageID,
		}
		at := slices.IndexFunc(specs, func(c corev1.Container) bool { return c.Name == s.Name })
		if at >= 0 && s.Resources != nil && !s.Resources.Limits.Memory().Equal(*specs[at].Resources.Limits.Memory()) {
			trimmed[i].Resources = memoryLimitOf(s.Resources)
		}
	}
	return trimmed
}
