package e2e

import (
	"net/http"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

func TestABarePodIsCreatedAndDeleted(t *testing.T) {
	app := newApp(t)
	w := app.Web(rig.Serve)
	w.Name = "one"
	app.Succeed(app.Create(w))
	if pod := rig.Must(app.Client.GetPodWithResponse(t.Context(), app.Name, "one", nil))(t).JSON200; pod.State != client.PodStateUp {
		t.Errorf("the pod: %+v", pod)
	}
	app.Expect(app.Create(w), "AlreadyExists", "one")

	app.Succeed(app.DeletePod("one", client.DeletePodParams{}))
	if len(app.Pods()) > 0 {
		t.Error("the job succeeded, yet the pod is there")
	}
	if again := rig.Must(app.Client.DeletePodWithResponse(t.Context(), app.Name, "one", nil))(t); again.StatusCode() != http.StatusNotFound {
		t.Errorf("deleting it again: %d", again.StatusCode())
	}
}

func TestDeletingADeploymentsPodDoesNotWaitForItsReplacement(t *testing.T) {
	app := newApp(t)
	app.Succeed(app.Deploy(app.Web(rig.Serve)))
	old := app.Pods()[0]
	makeNewPodsUnschedulable(app)
	app.Succeed(app.DeletePod(old.Name, client.DeletePodParams{}))
	if slices.Contains(uids(app.Pods()), old.UID) {
		t.Fatal("the job succeeded, yet the pod is there")
	}
	rig.Eventually(t, "the replacement exists, and no node takes it", func() bool {
		pods := app.Pods()
		return len(pods) == 1 && slices.ContainsFunc(pods[0].Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Reason == corev1.PodReasonUnschedulable
		})
	})
}

// makeNewPodsUnschedulable has each new pod of the app request more CPU than any
// node has. It changes no Deployment, and so starts no rollout.
func makeNewPodsUnschedulable(app *rig.App) {
	t := app.T
	t.Helper()
	rig.Must(app.Kube.CoreV1().LimitRanges(app.Name).Create(t.Context(), &corev1.LimitRange{
		ObjectMeta: metav1.ObjectMeta{Name: "huge"},
		Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{{
			Type: corev1.LimitTypeContainer, DefaultRequest: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100000")},
		}}},
	}, metav1.CreateOptions{}))(t)
	probe := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "probe"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: app.Image}}},
	}
	rig.Eventually(t, "the LimitRange applies", func() bool {
		admitted := rig.Must(app.Kube.CoreV1().Pods(app.Name).Create(t.Context(), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}))(t)
		return !admitted.Spec.Containers[0].Resources.Requests.Cpu().IsZero()
	})
}

func TestTerminatingTheAppRemovesAllOfItAndNothingElse(t *testing.T) {
	app := newApp(t)
	web, worker, bare := app.Web(rig.Serve), app.Web(rig.Serve), app.Web(rig.Serve)
	web.Envs, worker.Envs = map[string]string{"A": "1"}, map[string]string{"A": "2"}
	worker.AppType, worker.Version, bare.Name = "worker", "v2", "bare"
	for _, job := range []client.Job{app.Deploy(web), app.Deploy(worker), app.Create(bare)} {
		app.Succeed(job)
	}

	bare.Name, bare.AppType = "theirs", "other"
	theirs := rig.Must(app.Client.RenderWithResponse(t.Context(), app.Name, bare))(t).JSON200
	theirs.Pod.Labels["heritage"], theirs.Deployment.Labels["heritage"], theirs.Deployment.Spec.Replicas = "helm", "helm", new(int32(0))
	theirs.Deployment.Spec.Selector.MatchLabels["heritage"], theirs.Deployment.Spec.Template.Labels["heritage"] = "helm", "helm"
	rig.Must(app.Kube.CoreV1().Pods(app.Name).Create(t.Context(), &theirs.Pod, metav1.CreateOptions{}))(t)
	rig.Must(app.Kube.AppsV1().Deployments(app.Name).Create(t.Context(), &theirs.Deployment, metav1.CreateOptions{}))(t)
	if response := rig.Must(app.Client.DeletePodWithResponse(t.Context(), app.Name, "theirs", nil))(t); response.StatusCode() != http.StatusNotFound {
		t.Errorf("deleting another owner's pod: %d", response.StatusCode())
	}
	app.Expect(app.Deploy(bare), "AlreadyExists", "heritage=deis")

	app.Succeed(app.Terminate(client.Termination{All: true}))
	if pods := app.Pods(); len(pods) != 1 || pods[0].Name != "theirs" || pods[0].DeletionTimestamp != nil {
		t.Errorf("want only the other owner's pod left, have %d pods", len(pods))
	}
	if len(app.Deployments()) != 1 || len(app.Secrets()) != 0 {
		t.Errorf("want only the other owner's Deployment left, have %d and %d Secrets", len(app.Deployments()), len(app.Secrets()))
	}
	app.Succeed(app.Terminate(client.Termination{All: true}))
}

func TestAStuckPodIsNotCalledTerminated(t *testing.T) {
	app := realApp(t)
	w := app.Web(rig.Serve)
	w.Name = "held"
	app.Succeed(app.Create(w))
	patchPod(app, "held", `{"metadata":{"finalizers":["example.com/hold"]}}`)
	app.Expect(app.DeletePod("held", client.DeletePodParams{}), "TerminationStuck", "example.com/hold")
	if pod := rig.Must(app.Client.GetPodWithResponse(t.Context(), app.Name, "held", nil))(t).JSON200; pod.State != client.PodStateTerminating || !pod.Deleted {
		t.Errorf("the pod: %+v", pod)
	}
	app.Succeed(app.Terminate(client.Termination{AppType: "web", IgnoreStuck: true}))
	patchPod(app, "held", `{"metadata":{"finalizers":null}}`)
}
