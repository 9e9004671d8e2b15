//go:build clients

package clients

import (
	"context"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/podsvc/podsvc/test/rig"
)

// upgrade has helm install or upgrade the chart without waiting, and returns what "helm get manifest" then prints.
func upgrade(app *rig.App, values ...string) (manifest string) {
	app.T.Helper()
	set := strings.Join(append(values, "image="+app.Image), ",")
	tool(app, "helm", "upgrade", "--install", "shop", "testdata/chart", "--set", set).exits(0)
	return tool(app, "helm", "get", "manifest", "shop").exits(0).out.String()
}

// chartApp also removes the workloads that would make their pods again after the test, as best it can.
func chartApp(t *testing.T) *rig.App {
	t.Helper()
	app := realApp(t)
	t.Cleanup(func() {
		_ = app.Kube.AppsV1().StatefulSets(app.Name).Delete(context.Background(), "db", metav1.DeleteOptions{})
		_ = app.Kube.AppsV1().DaemonSets(app.Name).Delete(context.Background(), "agent", metav1.DeleteOptions{})
	})
	return app
}

func waitForChart(app *rig.App, manifest string, args ...string) *call {
	return verb(app, "check", append(args, "-f", "-", "--wait", "-o", "json")...).reading(manifest)
}

func TestCheckWaitsForAChart(t *testing.T) {
	app := chartApp(t)
	reportOf(waitForChart(app, upgrade(app)).exits(0)).has(t, map[string]string{
		"Deployment/web": "healthy", "StatefulSet/db": "healthy", "DaemonSet/agent": "healthy", "Job/migrate-1": "healthy",
		"Service/web": "healthy", "Secret/keys": "healthy",
	})
	reportOf(waitForChart(app, upgrade(app, "migrate.script=echo no such table; exit 4")).exits(1)).has(t, map[string]string{
		"Job/migrate-2": "down NonZeroExit no such table",
	})
	// The first failure ends a wait, which lists the other problems that show by then.
	broken := upgrade(app, "db.image="+app.Image+"-absent", "service.selects=wbe")
	verb(app, "check", "statefulset/db", "--wait").exits(1, "ImageNotFound")
	reportOf(waitForChart(app, broken).exits(1)).has(t, map[string]string{
		"StatefulSet/db": "down ImageNotFound absent", "Service/web": "down Misconfigured the nearest is Deployment web",
	})
	// A helm that has failed pipes nothing.
	waitForChart(app, "").exits(2, "there is no object in -f -")
}

func TestCheckGetsByWithTheRoleView(t *testing.T) {
	app := chartApp(t)
	kubectl(app, "", "create", "rolebinding", "viewer", "--clusterrole=view", "--user=viewer")
	rig.Eventually(t, "the binding counts", func() bool { return tool(app, "kubectl", "auth", "can-i", "list", "pods", "--as=viewer").code() == 0 })
	asViewer := "--kubeconfig=" + kubeconfigOf(app, func(user *clientcmdapi.AuthInfo) { user.Impersonate = "viewer" })

	// Only an administrator can tell that the Ingress's class and Secret are missing.
	kubectl(app, "", "create", "ingress", "web", "--class=absent", "--rule=shop.example.com/=web:80,tls=absent")
	manifest := upgrade(app)
	verb(app, "check", "ingress/web").exits(1, "its class absent does not exist")
	sound := reportOf(waitForChart(app, manifest, asViewer, "ingress/web").exits(0))
	sound.has(t, map[string]string{"Deployment/web": "healthy", "Job/migrate-1": "healthy", "Ingress/web": "healthy"})
	if contains(t, strings.Join(sound.Unseen, "\n"), "may not list ingressclasses", "may not list secrets"); len(sound.Unseen) != 2 {
		t.Errorf("want nothing else unseen, got %q", sound.Unseen)
	}

	reportOf(waitForChart(app, upgrade(app, "migrate.script=echo no such table; exit 4"), asViewer).exits(1)).has(t, map[string]string{
		"Job/migrate-2": "down NonZeroExit no such table",
	})
	newCall(t, plainBinary, "check", asViewer, "-n", "default", "deployment/web").exits(2, "the right to read deployments")
}
