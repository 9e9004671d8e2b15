package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
)

// Borrowed is what a run takes from a process type's template: the app's container, without its
// probes, hooks and ports, and the pod's labels, annotations, pull secrets, placement and security settings.
type Borrowed struct {
	Version string
	pod     corev1.PodSpec
	// container is the name that the app's container has in the template.
	container           string
	labels, annotations map[string]string
}

// Borrow returns what a run takes from a template, whose app container is app. Ask Refusal first.
func Borrow(template *corev1.PodTemplateSpec, app *corev1.Container) Borrowed {
	from, c := template.Spec.DeepCopy(), app.DeepCopy()
	mounted := map[string]bool{}
	for _, mount := range c.VolumeMounts {
		mounted[mount.Name] = true
	}
	unmounted := func(volume corev1.Volume) bool { return !mounted[volume.Name] }
	return Borrowed{template.Labels[LabelVersion], corev1.PodSpec{
		Containers: []corev1.Container{{
			Image: c.Image, ImagePullPolicy: c.ImagePullPolicy, Command: c.Command, Args: c.Args, WorkingDir: c.WorkingDir,
			Env: c.Env, EnvFrom: c.EnvFrom, VolumeMounts: c.VolumeMounts, SecurityContext: c.SecurityContext,
			Resources: corev1.ResourceRequirements{Requests: c.Resources.Requests, Limits: c.Resources.Limits},
		}},
		Volumes: slices.DeleteFunc(from.Volumes, unmounted), ImagePullSecrets: from.ImagePullSecrets,
		NodeSelector: from.NodeSelector, Affinity: from.Affinity, Tolerations: from.Tolerations, RuntimeClassName: from.RuntimeClassName,
		SecurityContext: from.SecurityContext, HostUsers: from.HostUsers, ServiceAccountName: from.ServiceAccountName,
		AutomountServiceAccountToken: from.AutomountServiceAccountToken, EnableServiceLinks: from.EnableServiceLinks,
	}, app.Name, template.Labels, template.Annotations}
}

// PodFrom is Pod for a run with From. What the request states wins, and its envs and volumes add.
func (o Options) PodFrom(borrowed Borrowed, w spec.Workload, name, envSecret string) *corev1.Pod {
	volumes := w.Volumes
	w.Version, w.Volumes = cmp.Or(w.Version, borrowed.Version), nil
	pod, base := o.Pod(w, name, envSecret), borrowed.pod.DeepCopy()
	stated := pod.Spec

	base.Containers[0] = overlay(base.Containers[0], stated.Containers[0], w)
	base.RestartPolicy, base.TerminationGracePeriodSeconds = stated.RestartPolicy, stated.TerminationGracePeriodSeconds
	base.ServiceAccountName = cmp.Or(stated.ServiceAccountName, base.ServiceAccountName)
	base.ImagePullSecrets, base.Tolerations = orElse(stated.ImagePullSecrets, base.ImagePullSecrets), orElse(stated.Tolerations, base.Tolerations)
	if len(stated.NodeSelector) > 0 {
		base.NodeSelector = stated.NodeSelector
	}
	if own := stated.SecurityContext; own != nil {
		security := cmp.Or(base.SecurityContext, own)
		security.RunAsUser, security.RunAsNonRoot = cmp.Or(own.RunAsUser, security.RunAsUser), cmp.Or(own.RunAsNonRoot, security.RunAsNonRoot)
		security.SeccompProfile, base.SecurityContext = cmp.Or(own.SeccompProfile, security.SeccompProfile), security
	}
	if w.Buildpack && !slices.ContainsFunc(base.Volumes, isObjectStore) {
		base.Volumes = append(base.Volumes, stated.Volumes...)
		base.Containers[0].VolumeMounts = append(base.Containers[0].VolumeMounts, stated.Containers[0].VolumeMounts...)
	}
	addVolumes(base, volumes)
	pod.Spec = *base
	borrowed.addMetadata(pod)
	return pod
}

// addMetadata gives a run's pod the template's labels and annotations, unless it has its own under
// the same keys. Workload identity, injected secrets and network policies depend on them.
func (b Borrowed) addMetadata(pod *corev1.Pod) {
	for key, value := range b.labels {
		// With a ReplicaSet's hash, that ReplicaSet could take the pod for one of its own.
		if !metav1.HasLabel(pod.ObjectMeta, key) && !spec.IsOwnKey(key) && key != appsv1.DefaultDeploymentUniqueLabelKey {
			metav1.SetMetaDataLabel(&pod.ObjectMeta, key, value)
		}
	}
	for key, value := range b.annotations {
		if !metav1.HasAnnotation(pod.ObjectMeta, key) && !spec.IsOwnKey(key) && !spec.ReachesNode(key) {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, b.renameContainer(key, value, pod.Spec.Containers[0].Name))
		}
	}
}

// renameContainer gives the app's container its new name in an annotation that lists containers,
// such as those into which secrets are to be injected.
func (b Borrowed) renameContainer(key, value, name string) string {
	if !strings.Contains(key, "container") {
		return value
	}
	listed := strings.Split(value, ",")
	for i := range listed {
		if strings.TrimSpace(listed[i]) == b.container {
			listed[i] = name
		}
	}
	return strings.Join(listed, ",")
}

// overlay returns the template's container with what the request has stated for its own.
func overlay(c, stated corev1.Container, w spec.Workload) corev1.Container {
	c.Name, c.Lifecycle, c.Stdin, c.StdinOnce = stated.Name, stated.Lifecycle, stated.Stdin, stated.StdinOnce
	c.Image, c.ImagePullPolicy = cmp.Or(stated.Image, c.Image), cmp.Or(stated.ImagePullPolicy, c.ImagePullPolicy)
	replaced := map[string]bool{}
	for _, variable := range stated.Env {
		replaced[variable.Name] = true
	}
	c.Env = append(slices.DeleteFunc(c.Env, func(borrowed corev1.EnvVar) bool { return replaced[borrowed.Name] }), stated.Env...)
	c.EnvFrom = append(c.EnvFrom, stated.EnvFrom...)

	// A command may refer to the template's variables too.
	names := map[string]string{}
	for _, variable := range c.Env {
		names[variable.Name] = ""
	}
	if len(w.Command) > 0 {
		c.Command, c.Args = escapeAll(w.Command, names), nil
	}
	c.Args = orElse(escapeAll(w.Args, names), c.Args)

	for resource := range stated.Resources.Limits {
		delete(c.Resources.Requests, resource)
	}
	c.Resources.Limits, c.Resources.Requests = joined(c.Resources.Limits, stated.Resources.Limits), joined(c.Resources.Requests, stated.Resources.Requests)
	if own := stated.SecurityContext; own != nil {
		c.SecurityContext = cmp.Or(c.SecurityContext, own)
		c.SecurityContext.AllowPrivilegeEscalation, c.SecurityContext.Capabilities = own.AllowPrivilegeEscalation, own.Capabilities
	}
	if w.RunAsUser != nil && c.SecurityContext != nil {
		c.SecurityContext.RunAsUser = nil // It would win over the pod's, which is the request's.
	}
	return c
}

func orElse[T any](stated, fallback []T) []T {
	if len(stated) > 0 {
		return stated
	}
	return fallback
}

func joined(base, stated corev1.ResourceList) corev1.ResourceList {
	if base == nil {
		return stated
	}
	maps.Copy(base, stated)
	return base
}

func isObjectStore(volume corev1.Volume) bool {
	return volume.Secret != nil && volume.Secret.SecretName == objectStoreSecret
}
