package observe

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// TrimPod is snapshot.TrimPod for a pod of an app, whose labels say which container is the app's.
func TrimPod(pod *corev1.Pod) *snapshot.Pod {
	return snapshot.TrimPod(pod, manifest.WorkloadName(pod.Labels[manifest.LabelApp], pod.Labels[manifest.LabelType]))
}

// TrimDeployment is snapshot.TrimDeployment for a process type, with what its labels say.
func TrimDeployment(d *appsv1.Deployment) *snapshot.Deployment {
	trimmed, template := snapshot.TrimDeployment(d), &d.Spec.Template
	trimmed.Version = template.Labels[manifest.LabelVersion]
	trimmed.Mislabelled = !maps.Equal(appAndType(d.Labels), appAndType(template.Labels))
	if app := manifest.AppContainer(template.Labels, &template.Spec); app != nil {
		trimmed.Image = app.Image
	}
	return trimmed
}

// appAndType returns those of the labels that a Deployment shares with all its pods.
func appAndType(labels map[string]string) map[string]string {
	shared := maps.Clone(labels)
	maps.DeleteFunc(shared, func(key, _ string) bool { return key != manifest.LabelApp && key != manifest.LabelType })
	return shared
}
