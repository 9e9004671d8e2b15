//go:build bench

package bench

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
	"github.com/podsvc/podsvc/test/traffic"
)

// replicas is the size of the visited app, until it is scaled down.
const replicas = 8

// deployer changes one app in the way of one tool, and waits for that tool's verdict. An error is the verdict "failed".
type deployer interface {
	// install makes release v1, before there are visitors.
	install() error
	// release makes release v2, with flags for the web app.
	release(flags ...string) error
	restart() error
	rollBack() error
	scale(to int32) error
}

// byPodsvc leaves all to podsvc's defaults, but for the canary and the verify command of release v2, if they are set.
type byPodsvc struct {
	app    *rig.App
	canary *client.Canary
	verify client.Process
}

func (p byPodsvc) install() error {
	first := traffic.Release("v1", replicas)
	first.WatchSeconds = new(int32(0))
	return p.verdict(p.app.Release(first))
}

func (p byPodsvc) release(flags ...string) error {
	second := traffic.Release("v2", replicas, flags...)
	second.Canary, second.VerifyCommand = p.canary, p.verify
	return p.verdict(p.app.Release(second))
}

func (p byPodsvc) restart() error {
	return p.verdict(p.app.RestartType(client.Restart{AppType: "web"}))
}

func (p byPodsvc) rollBack() error { return p.verdict(p.app.RollBack(client.Rollback{})) }

func (p byPodsvc) scale(to int32) error {
	return p.verdict(p.app.Scale(client.Scaling{AppType: "web", Replicas: to}))
}

func (p byPodsvc) verdict(started client.Job) error {
	job := rig.Must(p.app.Client.WaitForJob(p.app.T.Context(), started.ID))(p.app.T)
	if job.Error != nil {
		return fmt.Errorf("%s: %s", job.Error.Reason, job.Error.Message)
	}
	return nil
}

// plain returns the same app as a Deployment that leaves all to Kubernetes' defaults.
func plain(app *rig.App, version string, count int32, flags ...string) *appsv1.Deployment {
	labels, r := map[string]string{"app": app.Name, "type": "web"}, traffic.Release(version, count, flags...)
	probe := r.Healthcheck.ReadinessProbe
	return &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: metav1.ObjectMeta{Name: "web", Namespace: app.Name},
		Spec: appsv1.DeploymentSpec{Replicas: &count, Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: r.Image, Args: r.Args, ReadinessProbe: &corev1.Probe{
				ProbeHandler:        corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: probe.HTTPGet.Path, Port: intstr.FromInt32(8000)}},
				InitialDelaySeconds: *probe.InitialDelaySeconds, PeriodSeconds: probe.PeriodSeconds, TimeoutSeconds: probe.TimeoutSeconds,
			}}}},
		}},
	}
}

// byKubectl follows each command with "kubectl rollout status".
type byKubectl struct {
	app *rig.App
	rivals
}

func (k byKubectl) install() error { return k.apply(plain(k.app, "v1", replicas)) }

func (k byKubectl) release(flags ...string) error {
	return k.apply(plain(k.app, "v2", replicas, flags...))
}

func (k byKubectl) restart() error { return k.change("rollout", "restart", "deployment/web") }

func (k byKubectl) rollBack() error {
	return k.change("rollout", "undo", "deployment/web", "--to-revision=1")
}

func (k byKubectl) scale(to int32) error {
	return k.change("scale", "deployment/web", fmt.Sprint("--replicas=", to))
}

func (k byKubectl) apply(d *appsv1.Deployment) error {
	_, manifest := k.chart(d)
	return k.change("apply", "-f", manifest)
}

func (k byKubectl) change(arguments ...string) error {
	rig.Must(k.run(k.app.T.Context(), k.kubectl, append(arguments, "-n", k.app.Name)...))(k.app.T)
	_, err := k.run(k.app.T.Context(), k.kubectl, "rollout", "status", "deployment/web", "-n", k.app.Name)
	return err
}

// byHelm has no verb to restart or scale, so it upgrades to a chart that says so.
type byHelm struct {
	app *rig.App
	rivals
}

func (h byHelm) install() error { return h.upgrade(plain(h.app, "v1", replicas)) }

func (h byHelm) release(flags ...string) error {
	return h.upgrade(plain(h.app, "v2", replicas, flags...))
}

// restart follows release.
func (h byHelm) restart() error {
	d := plain(h.app, "v2", replicas)
	d.Spec.Template.Annotations = map[string]string{"restarted": time.Now().Format(time.RFC3339)}
	return h.upgrade(d)
}

func (h byHelm) rollBack() error {
	_, err := h.run(h.app.T.Context(), h.helm, "rollback", "web", "1", "--wait", "-n", h.app.Name)
	return err
}

// scale follows rollBack.
func (h byHelm) scale(to int32) error { return h.upgrade(plain(h.app, "v1", to)) }

func (h byHelm) upgrade(d *appsv1.Deployment) error {
	chart, _ := h.chart(d)
	_, err := h.run(h.app.T.Context(), h.helm, "upgrade", "--install", "web", chart, "--wait", "--rollback-on-failure", "-n", h.app.Name)
	return err
}
