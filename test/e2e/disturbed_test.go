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
	if job := app.Expect(app.WaitFor(client.PodWait{For: "ready", Timeout: 3600}), "NonZeroExit", "first"); *job.Result.ExitCode != 4 {
		t.Errorf("%+v", job.Result)
	}
	job := app.Until(app.WaitFor(client.PodWait{For: "ready"}), "it is blocked", blockedBy("NonZeroExit"))
	makePod(app, "second", app.Web(rig.Serve))
	app.Succeed(job)
}

func TestSupersedingCutsShortARollbackThatIsUnderWay(t *testing.T) {
	app := realApp(t)
	unready := app.Web(rig.Idle)
	unready.Rollback, unready.DeployTimeout = new(false), 1
	if job := app.Ended(app.Deploy(unready)); job.Status != client.JobStatusFailed {
		t.Fatalf("%+v", job)
	}
	failing := app.Stalled("v2")
	failing.Grace.Unschedulable = new(int32(1))
	rolling := app.Until(app.Deploy(failing), "it rolls back", inStage("rolling_back"))
	fix := app.Web(rig.Serve)
	fix.Version, fix.Supersede = "v3", true
	app.Succeed(app.Deploy(fix))
	app.Expect(rolling, "Unschedulable")
}

func TestScalingDownAStuckRolloutLeavesItsSurge(t *testing.T) {
	app := newApp(t)
	w := app.Web(rig.Serve)
	w.Replicas = new(int32(3))
	app.Succeed(app.Deploy(w))
	w = app.Stalled("v2")
	w.Rollback, w.Grace.Unschedulable = new(false), new(int32(1))
	app.Expect(app.Deploy(w), "Unschedulable")
	if app.Succeed(app.Scale(client.Scaling{AppType: "web", Replicas: 2})); len(app.LivePods()) != 3 {
		t.Errorf("want two pods and the surge, have %d", len(app.LivePods()))
	}
}

func TestARollbackLeavesSomeoneElsesCount(t *testing.T) {
	app := newApp(t)
	app.Succeed(app.Deploy(app.Web(rig.Serve)))
	w := app.Stalled("v2")
	w.Replicas = new(int32(3))
	job := app.Until(app.Deploy(w), "it is blocked", blockedBy("Unschedulable"))
	patchDeployment(app, `{"spec":{"replicas":2}}`)
	if app.Expect(app.Cancel(job), "canceled"); *app.Deployments()[0].Spec.Replicas != 2 {
		t.Error("their count was undone")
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
