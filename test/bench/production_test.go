//go:build bench

package bench

import (
	"context"
	"net/http"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// productionScenarios have what a production cluster has: webhooks, limits, autoscalers and other writers.
func productionScenarios(r *rig.Rig) []scenario {
	inject := func(path string, value any) func(context.Context, *rig.App) error {
		return func(ctx context.Context, app *rig.App) error {
			return r.Admit(ctx, app.Name, registrationv1.Create, "pods", cluster.Adding(path, value))
		}
	}
	deny := func(ctx context.Context, app *rig.App) error {
		return r.Admit(ctx, app.Name, registrationv1.Create, "deployments", cluster.Denying(http.StatusInternalServerError))
	}
	mountClaim := func(ctx context.Context, app *rig.App) error {
		if err := addClaim(ctx, app); err != nil {
			return err
		}
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "uploads"}}
		return inject("/spec/volumes/-", corev1.Volume{Name: "uploads", VolumeSource: source})(ctx, app)
	}
	pushBash := func(ctx context.Context, _ *rig.App) error {
		bash := cluster.File{Data: []byte("#!/bin/sh\nexec /bin/sh \"$@\"\n"), Mode: 0o755}
		return r.Push(ctx, "with-bash:1", cluster.Image{Busybox: true, Files: map[string]cluster.File{"bin/bash": bash}})
	}
	replicas := func(count int32) func(*client.Workload) { return func(w *client.Workload) { w.Replicas = &count } }
	unchanged := func(*client.Workload) {}
	hangs := []corev1.Container{{Name: "fetch-secrets", Image: r.Image, Command: []string{"sh", "-c", rig.Idle}}}

	return []scenario{
		{name: "room for part of its surge", earlier: replicas(2), before: limitPods("3"),
			change: func(w *client.Workload) { w.Args, w.DeployBatches = []string{"sleep 20; " + rig.Serve}, 2 }},
		{name: "someone restarts it", earlier: unchanged, change: script("sleep 10; " + rig.Serve), after: 5 * time.Second, cure: restartRollout},
		{name: "fewer pods, and no room", earlier: replicas(3), before: limitPods("3"), change: replicas(1)},

		{name: "keeps being evicted", cause: "[Ee]vict|ephemeral", before: smallDisks, change: script("head -c 8000000 /dev/zero >/tmp/big; " + rig.Idle)},
		{name: "a claim has no volume", cause: "uploads|gold", before: mountClaim, change: unchanged},
		{name: "an init container hangs", cause: "fetch-secrets", before: inject("/spec/initContainers", hangs),
			change: func(w *client.Workload) { w.DeployTimeout = 20 }},
		{name: "readiness flaps", cause: "404|[Rr]eadiness", change: func(w *client.Workload) {
			w.Args = []string{"httpd -p 8000 -h /tmp; while :; do echo ok >/tmp/up; sleep 7; rm /tmp/up; sleep 4; done"}
			w.Healthcheck.ReadinessProbe, w.MinReadySeconds, w.DeployTimeout = rig.Probe("/up"), new(int32(15)), 20
		}},
		{name: "crashes before its hook", cause: "CrashLoop|code 3", before: pushBash, change: func(w *client.Workload) {
			w.Image, w.Args, w.LifecyclePostStart = cluster.Registry+"/with-bash:1", []string{"exit 3"}, map[string]string{"web": "sleep 1"}
		}},
		{name: "the registry denies it", cause: "401|[Dd]enied", change: image(cluster.PrivateRegistry + "/busybox:1")},
		{name: "a webhook denies with 500", cause: "must be signed", before: deny, change: unchanged},
		{name: "bad tag, autoscaler at 0", cause: "busybox:nope|ImagePull", earlier: replicas(0), before: addAutoscaler,
			change: func(w *client.Workload) { w.Image, w.Replicas = cluster.Registry+"/busybox:nope", new(int32(2)) }},
	}
}

func restartRollout(ctx context.Context, app *rig.App) error {
	patch := []byte(`{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":"now"}}}}}`)
	_, err := app.Kube.AppsV1().Deployments(app.Name).Patch(ctx, app.Name+"-web", types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

func smallDisks(ctx context.Context, app *rig.App) error {
	_, err := app.Kube.CoreV1().LimitRanges(app.Name).Create(ctx, cluster.SmallDisks(), metav1.CreateOptions{})
	return err
}

func addClaim(ctx context.Context, app *rig.App) error {
	_, err := app.Kube.CoreV1().PersistentVolumeClaims(app.Name).Create(ctx, cluster.UnboundClaim(), metav1.CreateOptions{})
	return err
}

func addAutoscaler(ctx context.Context, app *rig.App) error {
	_, err := app.Kube.AutoscalingV2().HorizontalPodAutoscalers(app.Name).Create(ctx, cluster.Autoscaler(app.Name+"-web"), metav1.CreateOptions{})
	return err
}
