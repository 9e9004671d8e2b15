package assess

import (
	"math"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func TestAHugeBudgetDoesNotWrapAround(t *testing.T) {
	if total := (TimeBudget{Timeout: math.MaxInt32 * time.Second, StartupProbe: longestWait, Batches: 5000}).Total(); total < 24*time.Hour {
		t.Errorf("got %s", total)
	}
}

func TestABudgetSaysWhatItIsMadeOf(t *testing.T) {
	d := &appsv1.Deployment{}
	d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(2))}
	d.Spec.Template.Spec.Containers = []corev1.Container{{StartupProbe: &corev1.Probe{}}}
	budget := TimeBudgetOf(d, 10)
	budget.Batches = Batches(d, 3)
	const want = "the timeout of 10s, plus 30s for the startup probe, plus 5s for which a pod must stay ready, for each of 2 batches of pods"
	if budget.Total() != 90*time.Second || budget.String() != want {
		t.Errorf("got %s: %s", budget.Total(), budget)
	}
}
