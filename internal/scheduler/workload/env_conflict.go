package workload

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
)

// checkUnused returns a ReleaseConflict if a Deployment or pod may still start a
// container with one of the changed keys, which map to their variables' names.
func (w Writer) checkUnused(ctx context.Context, version, secret string, changed map[string]string) error {
	conflict := func(user string, pod *corev1.PodSpec) *diagnose.Cause {
		for _, key := range slices.Sorted(maps.Keys(changed)) {
			if usesKey(pod, secret, key) {
				return &diagnose.Cause{
					Reason:  diagnose.ReleaseConflict,
					Message: fmt.Sprintf("release %s already has another value for %s, and %s still uses it", version, changed[key], user),
					Hint:    "Give a change of configuration a new version.",
				}
			}
		}
		return nil
	}

	ours := metav1.ListOptions{LabelSelector: w.cluster.Cache.LabelSelector(nil)}
	deployments, err := w.deployments().List(ctx, ours)
	if err != nil {
		return err
	}
	for i := range deployments.Items {
		d := &deployments.Items[i]
		if cause := conflict("Deployment "+d.Name, &d.Spec.Template.Spec); cause != nil && d.DeletionTimestamp == nil {
			return cause
		}
	}
	ours.LabelSelector = w.cluster.Cache.LabelSelector(map[string]string{manifest.LabelVersion: version})
	pods, err := w.pods().List(ctx, ours)
	if err != nil {
		return err
	}
	ended := []diagnose.State{diagnose.Terminating, diagnose.Down, diagnose.Crashed}
	for i := range pods.Items {
		pod := &pods.Items[i]
		if cause := conflict("pod "+pod.Name, &pod.Spec); cause != nil && !slices.Contains(ended, diagnose.StatusOf(pod).State) {
			return cause
		}
	}
	return nil
}

func usesKey(pod *corev1.PodSpec, secret, key string) bool {
	for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, source := range c.EnvFrom {
			if source.SecretRef != nil && source.SecretRef.Name == secret {
				return true
			}
		}
		for _, variable := range c.Env {
			if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil &&
				from.SecretKeyRef.Name == secret && from.SecretKeyRef.Key == key {
				return true
			}
		}
	}
	return false
}
