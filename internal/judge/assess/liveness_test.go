package assess

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

func tcpProbe(port, delay int32) *corev1.Probe {
	return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(port)}}, InitialDelaySeconds: delay}
}

// live gives a pod that started at second 0 a liveness probe with a delay of 20 s, and Kubernetes' defaults.
func live(pod *snapshot.Pod) {
	pod.Object.Spec.Containers[0].LivenessProbe = tcpProbe(9, 20)
	pod.Object.Status.ContainerStatuses[0].State.Running.StartedAt = metav1.NewTime(at(0))
}

func unhealthy(probe string, second int, count int32) func(*snapshot.Pod) {
	return func(pod *snapshot.Pod) {
		pod.Events = append(pod.Events, judge.Event{Time: at(second), Reason: "Unhealthy", Container: "app", Message: probe + " probe failed: refused", Count: count})
	}
}

func startedUpAt(second int) func(*snapshot.Pod) {
	return func(pod *snapshot.Pod) {
		status := &pod.Object.Status
		pod.Object.Spec.Containers[0].StartupProbe, status.ContainerStatuses[0].Started = &corev1.Probe{}, new(true)
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: corev1.ContainersReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(at(second))})
	}
}

func TestWhichLivenessProbeIsNew(t *testing.T) {
	template := func(liveness *corev1.Probe) *corev1.PodTemplateSpec {
		readiness := tcpProbe(8000, 0)
		readiness.TimeoutSeconds = 5
		return &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", LivenessProbe: liveness, ReadinessProbe: readiness}}}}
	}
	hasty, patient := tcpProbe(8000, 20), tcpProbe(8000, 20)
	hasty.TimeoutSeconds, patient.TimeoutSeconds = 1, 5
	for name, tt := range map[string]struct {
		probe    *corev1.Probe
		replaced *corev1.PodTemplateSpec
		oldPod   func(*snapshot.Pod)
		isNew    bool
	}{
		"none":                            {nil, nil, live, false},
		"of a first deploy":               {tcpProbe(9, 20), nil, live, true},
		"the readiness probe's check":     {patient, nil, live, false},
		"the same, with less time":        {hasty, nil, live, true},
		"added":                           {tcpProbe(9, 20), template(nil), live, true},
		"with another delay":              {tcpProbe(9, 5), template(tcpProbe(9, 20)), live, true},
		"unchanged":                       {tcpProbe(9, 20), template(tcpProbe(9, 20)), live, false},
		"unchanged, with no pod ready":    {tcpProbe(9, 20), template(tcpProbe(9, 20)), starting, true},
		"unchanged, between two restarts": {tcpProbe(9, 20), template(tcpProbe(9, 20)), restarted(4, 90), true},
		"unchanged, long after a restart": {tcpProbe(9, 20), template(tcpProbe(9, 20)), restarted(4, 10), false},
	} {
		w := newWorld(1)
		if tt.replaced != nil {
			w.replicaSet("old", snapshot.TemplateHash(tt.replaced), 1)
			w.pod("a", "old", live, tt.oldPod)
		}
		written := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Template: *template(tt.probe)}}
		if got := NewLiveness(written, tt.replaced, w.Snapshot, at(100)); got > 0 != tt.isNew {
			t.Errorf("%s: got %d", name, got)
		}
	}
}

func TestHowLongAWindowWaitsForALivenessProbe(t *testing.T) {
	const try, slack, grace = 10 + 1, 2, 30
	type changes = []func(*snapshot.Pod)
	for name, tt := range map[string]struct {
		isNew  bool
		length int
		pod    changes
		end    int
	}{
		"a new one gets its first try":     {true, 0, changes{pulled}, 20 + try + slack},
		"also in a short watch":            {true, 5, changes{pulled}, 20 + try + slack},
		"once a startup probe has passed":  {true, 0, changes{pulled, startedUpAt(25)}, 25 + try + slack},
		"whose time is not added to delay": {true, 0, changes{pulled, startedUpAt(9)}, 20 + try + slack},
		"a failure is watched through":     {true, 0, changes{unhealthy("Liveness", 25, 1)}, 25 + 3*try + slack},
		"a later one adds no more time":    {true, 0, changes{unhealthy("Liveness", 60, 2)}, 20 + try + slack + 3*try + slack},
		"with no events the status tells":  {true, 0, nil, 20 + 4*try + grace + slack},
		"and with too many":                {true, 0, changes{unhealthy("Readiness", 1, 22)}, 20 + 4*try + grace + slack},

		"an old one adds nothing":         {false, 30, changes{pulled}, 30},
		"unless it has failed":            {false, 30, changes{unhealthy("Liveness", 25, 1)}, 25 + 3*try + slack},
		"often enough for an unseen kill": {false, 30, changes{unhealthy("Liveness", 25, 3)}, 25 + 3*try + slack + grace + slack},
		"or its events are crowded out":   {false, 30, changes{unhealthy("Readiness", 1, 22)}, 30 + grace + slack},
	} {
		w := newWorld(1)
		w.replicaSet("new", "new", 1)
		w.pod("a", "new", append(changes{probed, live}, tt.pod...)...)
		rollout := w.rollout()
		if tt.isNew {
			rollout.NewLiveness = 64
		}
		goal, second := stayUpFor([]Rollout{rollout}, Window{Length: time.Duration(tt.length) * time.Second}), 0
		for second < 300 && !w.assess(goal, second).Met {
			second++
		}
		if second != tt.end {
			t.Errorf("%s: met at second %d, want %d", name, second, tt.end)
		}
	}
}
