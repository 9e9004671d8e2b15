package rig

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
)

// Scripts for busybox. Both stop at once when they are told to.
const (
	// Idle runs and does nothing.
	Idle = "trap 'exit 0' TERM; while :; do sleep 1 & wait; done"
	// Serve answers HTTP on port 8000.
	Serve = "echo ok >/tmp/index.html; httpd -p 8000 -h /tmp; " + Idle
)

// Script returns release v1 of type web, which runs a shell script and has no probe.
func (a *App) Script(script string) client.Workload {
	return client.Workload{
		Image: a.Image, Version: "v1", AppType: "web", Command: []string{"sh", "-c"}, Args: []string{script},
		PodTerminationGracePeriodSeconds: new(int64(2)),
	}
}

// Web returns the same with a readiness probe, which Serve satisfies.
func (a *App) Web(script string) client.Workload {
	w := a.Script(script)
	w.Healthcheck.ReadinessProbe = Probe("/")
	return w
}

// Probe asks for a path on port 8000 every second.
func Probe(path string) *client.Probe {
	return &client.Probe{HTTPGet: &client.HTTPProbe{Path: path, Port: 8000}, InitialDelaySeconds: new(int32(0)), PeriodSeconds: 1}
}

// Stalled returns a release that no node can take, for as long as a test needs.
func (a *App) Stalled(version string) client.Workload {
	w := a.Web(Serve)
	w.Version, w.Tags, w.Grace.Unschedulable, w.DeployTimeout = version, map[string]string{"pool": "none"}, new(int32(3600)), 3600
	return w
}

// Limit gives the namespace a ResourceQuota, and waits until that counts.
func (a *App) Limit(name corev1.ResourceName, amount string) {
	a.T.Helper()
	quotas := a.Kube.CoreV1().ResourceQuotas(a.Name)
	Must(quotas.Create(a.T.Context(), &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Name: "limit"},
		Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{name: resource.MustParse(amount)}},
	}, metav1.CreateOptions{}))(a.T)
	Eventually(a.T, "the quota counts", func() bool {
		return len(Must(quotas.Get(a.T.Context(), "limit", metav1.GetOptions{}))(a.T).Status.Used) > 0
	})
}
