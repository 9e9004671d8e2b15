// Package manifest turns a valid request into Kubernetes objects. It does no
// I/O, and what it returns shares no memory with the request.
//
// The pod template is the one that a Deis or Hephy controller writes for the
// same settings, but for its drain, so that adopting its Deployment replaces no pod.
package manifest

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

// The labels of every pod and env Secret. A Deployment has all but LabelVersion.
const (
	LabelApp      = "app"
	LabelVersion  = "version"
	LabelType     = "type"
	LabelHeritage = "heritage"
)

// Options are the service's settings that shape every manifest.
type Options struct {
	// Heritage is the value of the heritage label, which marks what podsvc may touch.
	Heritage string
	// Debug adds DEIS_DEBUG=1 to the app's container.
	Debug bool
	// Allowed are the guarded fields that a pod may have.
	Allowed spec.Allowed
}

// WorkloadName is the name of a process type's Deployment and of its container.
func WorkloadName(namespace, appType string) string { return namespace + "-" + appType }

// AppContainer returns the container of a pod or a template that is named after its app and type, or its only one, or nil.
func AppContainer(labels map[string]string, pod *corev1.PodSpec) *corev1.Container {
	return diagnose.NamedOrOnlyContainer(pod, WorkloadName(labels[LabelApp], labels[LabelType]))
}

// Render returns the request both as a pod and as a Deployment, each ready for
// kubectl create. A pod with no name gets a generateName, and replicas default to 1.
func (o Options) Render(w spec.Workload) (*corev1.Pod, *appsv1.Deployment) {
	if w.Replicas == nil {
		w.Replicas = new(int32(1))
	}
	return o.Pod(w, w.Name, EnvSecretName(w.Namespace, w.Version)), o.Deployment(w)
}

// selector returns the labels that select a process type's pods. It leaves out the
// version, so that it matches the pods of every release.
func (o Options) selector(w spec.Workload) map[string]string {
	return map[string]string{LabelApp: w.Namespace, LabelType: w.AppType, LabelHeritage: o.Heritage}
}

// clone copies what p points to.
func clone[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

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
	addDrain(&pod.Spec, w.Drain)

	return &appsv1.Deployment{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Namespace:   w.Namespace,
			Labels:      o.selector(w),
			Annotations: map[string]string{AnnotationChangeCause: w.Summary},
		},
		Spec: appsv1.DeploymentSpec{
			Replicas:                clone(w.Replicas),
			Selector:                &metav1.LabelSelector{MatchLabels: o.selector(w)},
			Template:                corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec},
			Strategy:                strategy(w),
			MinReadySeconds:         w.MinReady,
			RevisionHistoryLimit:    clone(w.HistoryLimit),
			ProgressDeadlineSeconds: new(judge.NoProgressDeadline),
		},
	}
}

func strategy(w spec.Workload) appsv1.DeploymentStrategy {
	switch {
	case w.Recreate:
		return appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	case w.MaxSurge > 0:
		return Rolling(intstr.FromInt32(w.MaxSurge))
	default:
		return Rolling(intstr.FromString("25%"))
	}
}

// Rolling returns the strategy that adds so many pods at a time, and stops an old one only once a new one is ready.
func Rolling(surge intstr.IntOrString) appsv1.DeploymentStrategy {
	return appsv1.DeploymentStrategy{
		Type:          appsv1.RollingUpdateDeploymentStrategyType,
		RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: &surge, MaxUnavailable: new(intstr.FromInt32(0))},
	}
}
