package observe

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/kube"
)

// TrimPod keeps of a pod what package diagnose and the pod routes read. The rest,
// above all managedFields, env and most volumes, is most of a pod's size.
func TrimPod(pod *corev1.Pod) *snapshot.Pod {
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
	if installation, isRun := pod.Annotations[manifest.AnnotationInstallation]; isRun {
		trimmed.Annotations = map[string]string{manifest.AnnotationJob: pod.Annotations[manifest.AnnotationJob], manifest.AnnotationInstallation: installation}
		if input, begun := pod.Annotations[manifest.AnnotationInput]; begun {
			trimmed.Annotations[manifest.AnnotationInput] = input
		}
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	return &snapshot.Pod{Meta: metaOf(snapshot.PodKind, pod, pod.Labels), Object: trimmed, Replicated: owner != nil && owner.Kind == "ReplicaSet"}
}

// TrimAnyPod is TrimPod for a pod of any maker, in which no label marks one container as the app's.
func TrimAnyPod(pod *corev1.Pod) *snapshot.Pod {
	trimmed := TrimPod(pod)
	trimmed.Object.Labels = nil
	return trimmed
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

// TrimDeployment keeps of a Deployment what package assess reads.
func TrimDeployment(d *appsv1.Deployment) *snapshot.Deployment {
	template, image := &d.Spec.Template, ""
	if app := diagnose.AppContainer(&corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}); app != nil {
		image = app.Image
	}
	return &snapshot.Deployment{
		Meta: metaOf(snapshot.DeploymentKind, d, template.Labels), Template: snapshot.TemplateHash(template), Shape: snapshot.ShapeHash(template),
		Version: template.Labels[manifest.LabelVersion], Image: image, Generation: d.Generation, Replicas: snapshot.Replicas(d), SpecBytes: int32(d.Spec.Size()),
		Deleting: d.DeletionTimestamp != nil, Paused: d.Spec.Paused,
		Observed: d.Status.ObservedGeneration >= d.Generation, HasOlderPods: d.Status.Replicas > d.Status.UpdatedReplicas,
		Mislabelled: !maps.Equal(appAndType(d.Labels), appAndType(template.Labels)),
	}
}

// TrimReplicaSet does the same for a ReplicaSet.
func TrimReplicaSet(rs *appsv1.ReplicaSet) *snapshot.ReplicaSet {
	trimmed := &snapshot.ReplicaSet{
		Meta: metaOf(snapshot.ReplicaSetKind, rs, rs.Spec.Template.Labels), Template: snapshot.TemplateHash(&rs.Spec.Template), Replicas: 1,
	}
	if rs.Spec.Replicas != nil {
		trimmed.Replicas = *rs.Spec.Replicas
	}
	for _, c := range rs.Status.Conditions {
		if c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == corev1.ConditionTrue &&
			c.Reason == "FailedCreate" && rs.Status.ObservedGeneration >= rs.Generation {
			trimmed.Failure, trimmed.FailingSince = c.Message, c.LastTransitionTime.Time
		}
	}
	return trimmed
}

// appAndType returns those of the labels that a Deployment shares with all its pods.
func appAndType(labels map[string]string) map[string]string {
	shared := maps.Clone(labels)
	maps.DeleteFunc(shared, func(key, _ string) bool { return key != manifest.LabelApp && key != manifest.LabelType })
	return shared
}

func metaOf(k snapshot.Kind, object metav1.Object, matched map[string]string) snapshot.Meta {
	m := snapshot.Meta{
		Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
		Revision: kube.Revision(object.GetResourceVersion()), Labels: matched, Kind: k,
	}
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		m.Owner = owner.UID
	}
	return m
}
