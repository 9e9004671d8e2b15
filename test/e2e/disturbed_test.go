package e2e

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

// These tests find a Deployment as someone else, or an earlier job, has left it.

func TestARepeatedScaleIsNotBlamedForTheRefusalBeforeIt(t *testing.T) {
	app := newApp(t)
	app.Succeed(app.Deploy(app.Web(rig.Serve)))
	enforceRestricted(app)
	up := client.Scaling{AppType: "web", Replicas: 2}
	app.Expect(app.Scale(up), "Rejected", "restricted")
	app.Expect(app.Scale(up), "Rejected", "restricted")
	patch := []byte(`{"metadata":{"labels":{"pod-security.kubernetes.io/enforce":null}}}`)
	rig.Must(app.Kube.CoreV1().Namespaces().Patch(t.Context(), app.Name, types.MergePatchType, patch, metav1.PatchOptions{}))(t)
	app.Succeed(app.Scale(up))
}

func TestAPausedDeploymentScalesButDoesNotRestart(t *testing.T) {
	app := newApp(t)
	app.Succeed(app.Deploy(app.Web(rig.Serve)))
	patchDeployment(app, `{"spec":{"paused":true,"template":{"metadata":{"annotations":{"edited":"yes"}}}}}`)
	app.Succeed(app.Scale(client.Scaling{AppType: "web", Replicas: 2}))
	app.Expect(app.RestartType(client.Restart{AppType: "web"}), "Rejected", "paused")
}

func TestADeploymentIsKnownByItsSelector(t *testing.T) {
	app := newApp(t)
	app.Succeed(app.Deploy(app.Web(rig.Serve)))
	patchDeployment(app, `{"metadata":{"labels":{"type":null,"app":null}}}`)
	app.Succeed(app.Scale(client.Scaling{AppType: "web"}))
	if app.Succeed(app.Terminate(client.Termination{AppType: "web"})); len(app.Deployments()) > 0 {
		t.Error("the job succeeded, yet the Deployment is there")
	}
}

func TestPodsAreReplacedWhenTheirEnvSecretIsMadeAnew(t *testing.T) {
	app := newApp(t)
	w := app.Web(rig.Serve)
	w.Envs = map[string]string{"A": "1"}
	app.Succeed(app.Deploy(w))
	old := app.Pods()[0].UID
	if err := app.Kube.CoreV1().Secrets(app.Name).Delete(t.Context(), app.Name+"-v1-env", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	w.Envs["A"] = "2"
	if app.Succeed(app.Deploy(w)); app.LivePods()[0].UID == old {
		t.Error("the pod with the old value is kept")
	}
}
