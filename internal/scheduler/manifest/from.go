package manifest

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

// Borrowed is what a run takes from a process type's template: the app's container, without its
// probes, hooks and ports, and the pod's pull secrets, placement and security settings.
type Borrowed struct {
	Version string
	pod     corev1.PodSpec
}

// Borrow takes that from a template, whose app container is app. Ask Refusal first.
func Borrow(template *corev1.PodTemplateSpec, app *corev1.Container) Borrowed {
	from, c := template.Spec.DeepCopy(), app.DeepCopy()
	unmounted := func(volume corev1.Volume) bool {
		return !slices.ContainsFunc(c.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume.Name })
	}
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
	}}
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
	return pod
}

// overlay returns the template's container with what the request has stated for its own.
func overlay(c, stated corev1.Container, w spec.Workload) corev1.Container {
	c.Name, c.Lifecycle = stated.Name, stated.Lifecycle
	c.Image, c.ImagePullPolicy = cmp.Or(stated.Image, c.Image), cmp.Or(stated.ImagePullPolicy, c.ImagePullPolicy)
	c.Env = append(slices.DeleteFunc(c.Env, func(borrowed corev1.EnvVar) bool {
		return slices.ContainsFunc(stated.Env, func(own corev1.EnvVar) bool { return own.Name == borrowed.Name })
	}), stated.Env...)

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
