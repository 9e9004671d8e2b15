// Package manifest turns a valid request into Kubernetes objects. It does no
// I/O, and what it returns shares no memory with the request.
//
// The pod template is the one that a Deis or Hephy controller writes for the
// same settings, so that adopting its Deployment replaces no pod.
package manifest

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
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
