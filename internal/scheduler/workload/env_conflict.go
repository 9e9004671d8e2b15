package workload

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

// checkUnused returns a ReleaseConflict if a Deployment, ReplicaSet or pod may still start a
// container with one of the changed keys, which map to their variables' names.
func (w Writer) checkUnused(ctx context.Context, version, secret string, changed map[string]string) error {
	ours := metav1.ListOptions{LabelSelector: w.cluster.Cache.LabelSelector(nil)}
	ofVersion := metav1.ListOptions{LabelSelector: w.cluster.Cache.LabelSelector(map[string]string{manifest.LabelVersion: version})}
	keys, used := slices.Sorted(maps.Keys(changed)), -1
	user, err := w.findUser(ctx, ours, ofVersion, func(pod *corev1.PodSpec) bool {
		some, all := usedKeys(pod, secret)
		used = slices.IndexFunc(keys, func(key string) bool { return all || some[key] })
		return used >= 0
	})
	if user == "" && err == nil {
		user, used = w.scheduleOf(version), 0
	}
	if user == "" {
		return err
	}
	return &judge.Failure{
		Reason:  judge.ReleaseConflict,
		Message: fmt.Sprintf("release %s already has another value for %s, and %s still uses it", version, changed[keys[used]], user),
		Hint:    "Give a change of configuration a new version.",
	}
}

// findUser names the first of the listed Deployments, ReplicaSets and pods that may still start a container,
// and whose pod spec matches. The last two are listed by ofPods. It returns "" for none.
func (w Writer) findUser(ctx context.Context, ofDeployments, ofPods metav1.ListOptions, matches func(*corev1.PodSpec) bool) (string, error) {
	deployments, err := w.deployments().List(ctx, ofDeployments)
	if err != nil {
		return "", err
	}
	for i := range deployments.Items {
		if d := &deployments.Items[i]; d.DeletionTimestamp == nil && matches(&d.Spec.Template.Spec) {
			return "Deployment " + d.Name, nil
		}
	}
	sets, err := w.cluster.Client.AppsV1().ReplicaSets(w.namespace).List(ctx, ofPods)
	if err != nil {
		return "", err
	}
	for i := range sets.Items {
		if rs := &sets.Items[i]; wantsPods(rs) && matches(&rs.Spec.Template.Spec) {
			return "ReplicaSet " + rs.Name, nil
		}
	}
	pods, err := w.pods().List(ctx, ofPods)
	if err != nil {
		return "", err
	}
	ended := []diagnose.State{diagnose.Terminating, diagnose.Down, diagnose.Crashed}
	for i := range pods.Items {
		if pod := &pods.Items[i]; !slices.Contains(ended, diagnose.StatusOf(pod).State) && matches(&pod.Spec) {
			return "pod " + pod.Name, nil
		}
	}
	return "", nil
}

// usesSecret reports whether a pod takes any variable or file from a Secret.
func usesSecret(pod *corev1.PodSpec, secret string) bool {
	projects := func(source corev1.VolumeProjection) bool { return source.Secret != nil && source.Secret.Name == secret }
	some, all := usedKeys(pod, secret)
	return all || len(some) > 0 || slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool {
		return v.Secret != nil && v.Secret.SecretName == secret || v.Projected != nil && slices.ContainsFunc(v.Projected.Sources, projects)
	})
}

// usedKeys returns the keys of a Secret that a pod takes as variables, or says that it takes all.
func usedKeys(pod *corev1.PodSpec, secret string) (some map[string]bool, all bool) {
	some = map[string]bool{}
	for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, source := range c.EnvFrom {
			if source.SecretRef != nil && source.SecretRef.Name == secret {
				return nil, true
			}
		}
		for _, variable := range c.Env {
			if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil && from.SecretKeyRef.Name == secret {
				some[from.SecretKeyRef.Key] = true
			}
		}
	}
	return some, false
}
