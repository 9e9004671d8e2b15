package kinds

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func TestFortyPodsComeInAsManyBatchesAsTheirStrategySays(t *testing.T) {
	forty, share := new(int32(40)), func(written string) *intstr.IntOrString { return new(intstr.Parse(written)) }
	changed := metav1.ObjectMeta{Generation: 2}
	deployment := func(meta metav1.ObjectMeta, surge, unavailable string) Workload {
		update := &appsv1.RollingUpdateDeployment{MaxSurge: share(surge), MaxUnavailable: share(unavailable)}
		return adapt("Deployment", &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: forty, Strategy: appsv1.DeploymentStrategy{RollingUpdate: update}}})
	}
	daemonSet := func(unavailable string) Workload {
		set := &appsv1.DaemonSet{ObjectMeta: changed, Status: appsv1.DaemonSetStatus{DesiredNumberScheduled: *forty}}
		set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxUnavailable: share(unavailable)}
		return adapt("DaemonSet", set)
	}
	statefulSet := func(policy appsv1.PodManagementPolicyType, partition int32, unavailable *intstr.IntOrString) Workload {
		set := &appsv1.StatefulSet{ObjectMeta: changed, Spec: appsv1.StatefulSetSpec{Replicas: forty, PodManagementPolicy: policy}}
		set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: &partition, MaxUnavailable: unavailable}
		return adapt("StatefulSet", set)
	}
	for name, c := range map[string]struct {
		Workload
		want int
	}{
		"a new Deployment":                    {deployment(metav1.ObjectMeta{Generation: 1}, "1", "0"), 1},
		"a Deployment by default":             {deployment(changed, "25%", "25%"), 2},
		"a Deployment that stops half":        {deployment(changed, "0", "50%"), 2},
		"a Deployment rounds down":            {deployment(changed, "0", "4%"), 40},
		"a DaemonSet rounds up":               {daemonSet("4%"), 20},
		"a StatefulSet in order":              {statefulSet(appsv1.OrderedReadyPodManagement, 0, nil), 40},
		"a parallel one with a partition":     {statefulSet(appsv1.ParallelPodManagement, 30, nil), 10},
		"a parallel one that stops a quarter": {statefulSet(appsv1.ParallelPodManagement, 0, share("25%")), 4},
	} {
		if got := max(c.Batches, 1); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
