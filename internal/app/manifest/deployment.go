package manifest

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge"
)

// AnnotationChangeCause holds a release's summary, where kubectl rollout history shows it.
const AnnotationChangeCause = "kubernetes.io/change-cause"

// Deployment returns a process type's Deployment, without judge.AnnotationJob.
// Spec.Replicas is nil when the request keeps the present count. The change
// cause is set even when empty, so that it replaces the last release's.
func (o Options) Deployment(w spec.Workload) *appsv1.Deployment {
	name := WorkloadName(w.Namespace, w.AppType)
	// Kubernetes makes no use of a template's name and namespace, but compares
	// them. Deis and Hephy write both, so leaving them out would start a rollout.
	pod := o.Pod(w, name, EnvSecretName(w.Namespace, w.Version))
	pod.Spec.RestartPolicy = corev1.RestartPolicyAlways

	surge := intstr.FromString("25%")
	if w.MaxSurge > 0 {
		surge = intstr.FromInt32(w.MaxSurge)
	}
	return &appsv1.Deployment{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Namespace:   w.Namespace,
			Labels:      o.selector(w),
			Annotations: map[string]string{AnnotationChangeCause: w.Summary},
		},
		Spec: appsv1.DeploymentSpec{
			Replicas: clone(w.Replicas),
			Selector: &metav1.LabelSelector{MatchLabels: o.selector(w)},
			Template: corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec},
			Strategy: appsv1.DeploymentStrategy{
				Type:          appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: &surge, MaxUnavailable: new(intstr.FromInt32(0))},
			},
			MinReadySeconds:         w.MinReady,
			RevisionHistoryLimit:    clone(w.HistoryLimit),
			ProgressDeadlineSeconds: new(judge.NoProgressDeadline),
		},
	}
}
