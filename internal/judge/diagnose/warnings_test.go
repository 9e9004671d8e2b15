package diagnose

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestOnlyATCPProbeBehindAMeshProxyIsWarnedOf(t *testing.T) {
	app := func(check corev1.ProbeHandler) corev1.Container {
		return corev1.Container{Name: "app", ReadinessProbe: &corev1.Probe{ProbeHandler: check}}
	}
	tcp, http := app(corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{}}), app(corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{}})
	for name, tt := range map[string]struct {
		pod      corev1.PodSpec
		warnings int
	}{
		"Linkerd":                      {corev1.PodSpec{Containers: []corev1.Container{{Name: "linkerd-proxy"}, tcp}}, 1},
		"Linkerd as a native sidecar":  {corev1.PodSpec{InitContainers: []corev1.Container{{Name: "linkerd-proxy"}}, Containers: []corev1.Container{tcp}}, 1},
		"Istio, which has left it":     {corev1.PodSpec{Containers: []corev1.Container{tcp, {Name: "istio-proxy"}}}, 1},
		"Istio, which has replaced it": {corev1.PodSpec{Containers: []corev1.Container{http, {Name: "istio-proxy"}}}, 0},
		"another sidecar":              {corev1.PodSpec{Containers: []corev1.Container{tcp, {Name: "log-shipper"}}}, 0},
	} {
		if got := MeshWarnings(&corev1.Pod{Spec: tt.pod}); len(got) != tt.warnings {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
