//go:build bench

package bench

import (
	"context"
	"crypto/rand"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// scenario is a deploy of a web server, changed in one way. The scenarios
// and their right answers are model-labelled.
type scenario struct {
	name string
	// cause is empty if the deploy must succeed. Otherwise it must fail, and a
	// tool has named the cause if its output matches this expression.
	cause  string
	change func(*client.Workload)
	// earlier, if set, describes a healthy release that is there before. change is then made to that.
	earlier func(*client.Workload)
	// before and cure act on one tool's app: before the deploy, and so long after it began.
	before, cure func(context.Context, *rig.App) error
	after        time.Duration
}

func script(text string) func(*client.Workload) {
	return func(w *client.Workload) { w.Args = []string{text} }
}
func image(name string) func(*client.Workload) { return func(w *client.Workload) { w.Image = name } }
func buildpack(w *client.Workload)             { w.BuildType = "buildpack" }

func scenarios(r *rig.Rig) []scenario {
	// At the slow registry's rate, this takes 90 s.
	ballast := make([]byte, 90*25_000)
	_, _ = rand.Read(ballast) // It never fails.
	pushSlow := func(ctx context.Context, _ *rig.App) error {
		return r.Push(ctx, "slow:1", cluster.Image{Busybox: true, Files: map[string]cluster.File{"ballast": {Data: ballast}}})
	}
	return []scenario{
		{name: "a pull outlasts the timeout", before: pushSlow, change: func(w *client.Workload) { w.Image, w.DeployTimeout = cluster.SlowRegistry+"/slow:1", 78 }},
		{name: "healthy", change: func(*client.Workload) {}},
		{name: "slow start", change: script("sleep 20; " + rig.Serve)},
		{name: "crashes once", change: script("[ -e /dev/shm/again ] || { touch /dev/shm/again; exit 1; }; " + rig.Serve)},
		{name: "its node comes late", after: 20 * time.Second, cure: labelNode, change: func(w *client.Workload) { w.Tags = map[string]string{"pool": "late"} }},
		{name: "registry away for 20 s", change: image(cluster.LateRegistry + "/busybox:1"), after: 20 * time.Second,
			cure: func(context.Context, *rig.App) error { r.SetLateRegistry(true); return nil }},
		{name: "a Secret comes late", change: buildpack, after: 8 * time.Second, cure: addSecret},
		{name: "its pod is deleted", change: script("sleep 8; " + rig.Serve), after: 4 * time.Second, cure: deletePods},

		{name: "registry down", cause: "refused", change: image(cluster.AbsentRegistry + "/busybox:1")},
		{name: "too big for any node", cause: "Insufficient cpu|Unschedulable", change: func(w *client.Workload) { w.CPU = "1000" }},
		{name: "no such tag", cause: "busybox:nope|ImagePull", change: image(cluster.Registry + "/busybox:nope")},
		{name: "absent, and never pulled", cause: "absent:1|NeverPull", change: func(w *client.Workload) { w.Image, w.ImagePullPolicy = cluster.Registry+"/absent:1", "Never" }},
		{name: "no such command", cause: "/no/such", change: func(w *client.Workload) { w.Command = []string{"/no/such"} }},
		{name: "crash loop", cause: "CrashLoop|code 3", change: script("echo cannot reach the database; exit 3")},
		{name: "ready, then crashes", cause: "CrashLoop|code 1", change: func(w *client.Workload) { w.Args, w.Healthcheck = []string{"sleep 2; exit 1"}, client.Healthcheck{} }},
		{name: "out of memory", cause: "OOM", change: func(w *client.Workload) { w.Args, w.Memory = []string{"sleep 1; exec tail /dev/zero"}, "24M" }},
		{name: "liveness kills it", cause: "[Ll]iveness", change: func(w *client.Workload) { w.Args, w.Healthcheck.LivenessProbe = []string{rig.Idle}, rig.Probe("/") }},
		{name: "never ready", cause: "404|[Rr]eadiness", change: func(w *client.Workload) { w.Healthcheck.ReadinessProbe, w.DeployTimeout = rig.Probe("/missing"), 20 }},
		{name: "a Secret never comes", cause: "objectstorage-keyfile", change: buildpack},
		{name: "quota forbids pods", cause: "[Qq]uota", before: limitPods("0"), change: func(*client.Workload) {}},
		{name: "Pod Security forbids it", cause: "PodSecurity", before: restrict, change: func(*client.Workload) {}},
	}
}

func labelNode(ctx context.Context, app *rig.App) error {
	nodes, err := app.Kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err == nil {
		_, err = app.Kube.CoreV1().Nodes().Patch(ctx, nodes.Items[0].Name, types.MergePatchType, []byte(`{"metadata":{"labels":{"pool":"late"}}}`), metav1.PatchOptions{})
	}
	return err
}

func addSecret(ctx context.Context, app *rig.App) error {
	_, err := app.Kube.CoreV1().Secrets(app.Name).Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "objectstorage-keyfile"}}, metav1.CreateOptions{})
	return err
}

func deletePods(ctx context.Context, app *rig.App) error {
	return app.Kube.CoreV1().Pods(app.Name).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
}

func limitPods(count string) func(context.Context, *rig.App) error {
	return func(_ context.Context, app *rig.App) error {
		app.Limit("pods", count)
		return nil
	}
}

func restrict(ctx context.Context, app *rig.App) error {
	patch := []byte(`{"metadata":{"labels":{"pod-security.kubernetes.io/enforce":"restricted"}}}`)
	_, err := app.Kube.CoreV1().Namespaces().Patch(ctx, app.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}
