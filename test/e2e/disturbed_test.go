package e2e

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

// These tests find a Deployment as someone else, or an earlier job, has left it.

func TestADeployThatIsScaledToNothingProvesNothing(t *testing.T) {
	app := newApp(t)
	job := app.Until(app.Deploy(app.Stalled("v1")), "it is blocked", blockedBy("Unschedulable"))
	patchDeployment(app, `{"spec":{"replicas":0}}`)
	app.Expect(job, "Interrupted", "scaled")
}

func TestARepeatedScaleWaitsForTheSurplusToo(t *testing.T) {
	app := realApp(t)
	w := app.Web("echo ok >/tmp/index.html; httpd -p 8000 -h /tmp; exec sleep 999")
	w.Replicas, w.PodTerminationGracePeriodSeconds = new(int32(2)), new(int64(4))
	app.Succeed(app.Deploy(w))
	patchDeployment(app, `{"spec":{"replicas":1}}`)
	if app.Succeed(app.Scale(client.Scaling{AppType: "web", Replicas: 1})); len(app.Pods()) != 1 {
		t.Error("the job succeeded, yet the surplus pod is there")
	}
}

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

func TestAnOrphanedReplicaSetIsNamed(t *testing.T) {
	app := newApp(t)
	app.Succeed(app.Deploy(app.Web(rig.Serve)))
	orphan := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationOrphan)}
	if err := app.Kube.AppsV1().Deployments(app.Name).Delete(t.Context(), app.Name+"-web", orphan); err != nil {
		t.Fatal(err)
	}
	rig.Eventually(t, "the Deployment is gone", func() bool { return len(app.Deployments()) == 0 })
	app.Expect(app.Terminate(client.Termination{All: true}), "TerminationStuck", "ReplicaSet "+app.Name+"-web")
}

func TestASupersededRollbackDoesNotWaitOutABrokenRelease(t *testing.T) {
	app := newApp(t)
	broken := app.Stalled("v1")
	broken.Rollback, broken.Grace.Unschedulable = new(false), new(int32(1))
	app.Expect(app.Deploy(broken), "Unschedulable")
	stalled := app.Until(app.Deploy(app.Stalled("v2")), "it is blocked", blockedBy("Unschedulable"))
	fix := app.Web(rig.Serve)
	fix.Version, fix.Supersede = "v3", true
	app.Succeed(app.Deploy(fix))
	if job := app.Expect(stalled, "canceled"); !strings.Contains(job.Result.RollbackError, "previous spec is back") {
		t.Errorf("%+v", job.Result)
	}
}

func TestAWaitOutlastsAPodThatFailedBeforeIt(t *testing.T) {
	app := realApp(t)
	w := app.Script("exit 4")
	w.Name, w.RestartPolicy, w.MinReadySeconds = "first", "Never", new(int32(60))
	app.Expect(app.Create(w), "NonZeroExit")
	app.Expect(app.WaitFor(client.PodWait{For: "ready", Grace: client.Grace{Config: new(int32(2))}}), "NonZeroExit", "first")
	job := app.Until(app.WaitFor(client.PodWait{For: "ready"}), "it is blocked", blockedBy("NonZeroExit"))
	makePod(app, "second", app.Web(rig.Serve))
	app.Succeed(job)
}
