package manifest

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
)

// EnvSecretName is the name of the Secret that all process types of a release share.
func EnvSecretName(namespace, version string) string { return namespace + "-" + version + "-env" }

// OverriddenKey holds, in a release's env Secret, the JSON of its own values that the config overrides.
// No variable has this key, since none starts with a digit.
const OverriddenKey = "0-overridden"

// EnvKeys maps each variable's name to its key in the Secret, which is its spec.EnvKey. Unless
// the request asks for shared keys, names that would share one each use their exact name instead.
func EnvKeys(w spec.Workload) map[string]string {
	keys := make(map[string]string, len(w.Envs))
	users := make(map[string]int, len(w.Envs))
	for name := range w.Envs {
		keys[name] = spec.EnvKey(name)
		users[keys[name]]++
	}
	for name, key := range keys {
		if users[key] > 1 && !w.SharedEnvKeys {
			keys[name] = name
		}
	}
	return keys
}

// EnvSecret returns the Secret that holds the request's variables, or nil if it has none.
func (o Options) EnvSecret(w spec.Workload, name string) *corev1.Secret {
	if len(w.Envs) == 0 {
		return nil
	}
	data := make(map[string][]byte, len(w.Envs))
	for variable, key := range EnvKeys(w) {
		data[key] = []byte(w.Envs[variable])
	}
	return &corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{
			Name:      name,
			Namespace: w.Namespace,
			Labels: map[string]string{
				LabelApp: w.Namespace, LabelVersion: w.Version, LabelType: "env", LabelHeritage: o.Heritage,
			},
		},
		Type: corev1.SecretTypeOpaque,
		Data: data,
	}
}

// env returns the container's variables, sorted by name. DEIS_DEBUG and POD_IP,
// when switched on, take the place of a request's variable of that name.
func (o Options) env(w spec.Workload, secret string) []corev1.EnvVar {
	vars := map[string]corev1.EnvVar{}
	for name, key := range EnvKeys(w) {
		vars[name] = corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{
			SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: secret}, Key: key},
		}}
	}
	if o.Debug {
		vars["DEIS_DEBUG"] = corev1.EnvVar{Name: "DEIS_DEBUG", Value: "1"}
	}
	if w.SetPodIP {
		vars["POD_IP"] = corev1.EnvVar{Name: "POD_IP", ValueFrom: &corev1.EnvVarSource{
			FieldRef: &corev1.ObjectFieldSelector{FieldPath: "status.podIP"},
		}}
	}
	return slices.SortedFunc(maps.Values(vars), func(a, b corev1.EnvVar) int { return strings.Compare(a.Name, b.Name) })
}

func envFrom(sources []spec.EnvSource) (all []corev1.EnvFromSource) {
	for _, source := range sources {
		if source.Secret != "" {
			all = append(all, corev1.EnvFromSource{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: source.Secret}}})
		} else {
			all = append(all, corev1.EnvFromSource{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: source.ConfigMap}}})
		}
	}
	return all
}
