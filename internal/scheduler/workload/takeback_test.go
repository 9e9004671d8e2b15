package workload

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestSomeoneElsesChangeOfACanaryIsMadeToTheEarlierTemplate(t *testing.T) {
	template := func(version, image string, env ...corev1.EnvVar) corev1.PodTemplateSpec {
		return corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"version": version}},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image, Env: env}}},
		}
	}
	old, unproved, theirs := corev1.EnvVar{Name: "A", Value: "1"}, corev1.EnvVar{Name: "B", Value: "2"}, corev1.EnvVar{Name: "DEBUG", Value: "1"}
	serving, canary := template("v1", "shop:1", old), template("v2", "shop:2", unproved)
	for name, c := range map[string]struct{ live, want corev1.PodTemplateSpec }{
		"none":      {canary, serving},
		"set env":   {template("v2", "shop:2", unproved, theirs), template("v1", "shop:1", theirs, old)},
		"set image": {template("v2", "shop:fix", unproved), template("v1", "shop:fix", old)},
	} {
		got, err := withChanges(serving, canary, c.live)
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}
