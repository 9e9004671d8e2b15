// Package appcache is the shared cache of the apps' objects. It knows their labels, which package observe does not.
package appcache

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/observe"
)

// New returns a cache of the objects that carry the heritage label, which are all that podsvc may
// see and touch, in the given namespaces or, if there are none, in all.
func New(client kubernetes.Interface, heritage string, namespaces []string) *observe.Cache {
	own := labels.SelectorFromSet(labels.Set{manifest.LabelHeritage: heritage})
	return observe.NewCache(client, observe.Config{
		Namespaces: namespaces, Labels: own,
		WorkloadLabels: []string{manifest.LabelApp, manifest.LabelType}, TrimPod: TrimPod, TrimDeployment: trimDeployment,
		TrimCronJob: trimCronJob, TrimJob: trimJob,
	})
}

// ProcessType selects the pods, Deployment and ReplicaSets of one process type or, given "", of the whole app.
func ProcessType(namespace, appType string) observe.Selector {
	match := map[string]string{manifest.LabelApp: namespace}
	if appType != "" {
		match[manifest.LabelType] = appType
	}
	return observe.Selector{Namespace: namespace, Labels: match, Workloads: true}
}

// Versions returns the version in the template of each of an app's process types that is not being deleted.
func Versions(cache *observe.Cache, namespace string) map[string]string {
	versions := map[string]string{}
	for _, d := range cache.Deployments(ProcessType(namespace, "")) {
		if !d.Deleting {
			versions[d.Labels[manifest.LabelType]] = d.Version
		}
	}
	return versions
}

// TrimPod is snapshot.TrimPod for a pod of an app, whose labels say which container is the app's.
func TrimPod(pod *corev1.Pod) *snapshot.Pod {
	return snapshot.TrimPod(pod, manifest.WorkloadName(pod.Labels[manifest.LabelApp], pod.Labels[manifest.LabelType]))
}

// trimDeployment is snapshot.TrimDeployment for a process type, with what its labels say.
func trimDeployment(d *appsv1.Deployment) *snapshot.Deployment {
	trimmed, template := snapshot.TrimDeployment(d), &d.Spec.Template
	trimmed.Version = template.Labels[manifest.LabelVersion]
	if app := manifest.AppContainer(template.Labels, &template.Spec); app != nil {
		trimmed.Image = app.Image
	}
	return trimmed
}
