package manifest

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podsvc/podsvc/internal/app/spec"
)

// A buildpack app fetches its slug with the credentials in this Secret.
const (
	objectStoreSecret = "objectstorage-keyfile"
	objectStorePath   = "/var/run/secrets/deis/objectstore/creds"
)

// Pod returns a bare pod whose variables come from the Secret envSecret. It has
// no judge.AnnotationJob and no scheduling gate. An empty name leaves the choice to the
// API server, through generateName.
func (o Options) Pod(w spec.Workload, name, envSecret string) *corev1.Pod {
	pod := &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Namespace:   w.Namespace,
			Labels:      labels.Merge(w.Labels, o.selector(w)),
			Annotations: maps.Clone(w.Annotations),
		},
		Spec: corev1.PodSpec{
			Containers:                    []corev1.Container{o.container(w, envSecret)},
			RestartPolicy:                 w.RestartPolicy,
			NodeSelector:                  maps.Clone(w.NodeSelector),
			TerminationGracePeriodSeconds: new(w.TerminationGrace),
			SecurityContext:               podSecurity(w),
			ServiceAccountName:            w.ServiceAccount,
		},
	}
	pod.Labels[LabelVersion] = w.Version
	if name == "" {
		pod.GenerateName = WorkloadName(w.Namespace, w.AppType) + "-"
	}
	if w.PullSecret != "" {
		pod.Spec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: w.PullSecret}}
	}
	if w.Buildpack {
		pod.Spec.Volumes = []corev1.Volume{{
			Name:         objectStoreSecret,
			VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: objectStoreSecret}},
		}}
	}
	addVolumes(&pod.Spec, w.Volumes)
	for _, toleration := range w.Tolerations {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, *toleration.DeepCopy())
	}
	return pod
}

func (o Options) container(w spec.Workload, envSecret string) corev1.Container {
	c := corev1.Container{
		Name:            WorkloadName(w.Namespace, w.AppType),
		Image:           w.Image,
		ImagePullPolicy: w.PullPolicy,
		Command:         escapeAll(w.Command, w.Envs),
		Args:            escapeAll(w.Args, w.Envs),
		Env:             o.env(w, envSecret),
		EnvFrom:         envFrom(w.EnvFrom),
		Stdin:           w.Stdin,
		StdinOnce:       w.Stdin,
		Resources:       *w.Resources.DeepCopy(),
		LivenessProbe:   w.Probes.Liveness.DeepCopy(),
		ReadinessProbe:  w.Probes.Readiness.DeepCopy(),
		StartupProbe:    w.Probes.Startup.DeepCopy(),
	}
	if w.Buildpack {
		c.VolumeMounts = []corev1.VolumeMount{{Name: objectStoreSecret, MountPath: objectStorePath, ReadOnly: true}}
	}
	if w.PostStart != "" || w.PreStop != "" {
		c.Lifecycle = &corev1.Lifecycle{PostStart: hook(w.PostStart), PreStop: hook(w.PreStop)}
	}
	if w.Restricted {
		c.SecurityContext = &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		}
	}
	return c
}

// hook does not escape its script: the kubelet expands nothing in a hook.
func hook(script string) *corev1.LifecycleHandler {
	if script == "" {
		return nil
	}
	return &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"/bin/bash", "-c", script}}}
}

func podSecurity(w spec.Workload) *corev1.PodSecurityContext {
	if !w.Restricted && w.RunAsUser == nil {
		return nil
	}
	security := &corev1.PodSecurityContext{RunAsUser: clone(w.RunAsUser)}
	if w.Restricted {
		security.RunAsNonRoot = new(true)
		security.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	}
	return security
}
