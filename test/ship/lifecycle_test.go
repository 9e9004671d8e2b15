//go:build ship

package ship

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

func TestJobsAndAppsOutlastUpgradeAndUninstall(t *testing.T) {
	t.Parallel()
	r := newRelease(t).restricted()
	token := r.controllerToken()
	r.install("--set", "shutdownDelaySeconds=1")
	app := r.connect(token)

	w := app.Stalled("v1")
	w.Tags = map[string]string{r.app: "open"}
	job := app.Until(app.Deploy(w), "it waits for a node", func(job client.Job) bool { return job.Progress.BlockedBy != nil })

	// This replaces both replicas, and the ClusterRole with a Role.
	old := r.pods()
	r.upgrade("--set", "namespaces={"+r.app+"}")
	for _, pod := range r.pods() {
		if pod.UID == old[0].UID || pod.UID == old[1].UID {
			t.Fatalf("the upgrade left replica %s", pod.Name)
		}
	}
	app = r.connect(token)
	if job = app.Job(job); job.Status != client.JobStatusRunning {
		t.Fatalf("after the upgrade the job is %s; its log:\n%s", job.Status, app.LogText(job))
	}
	label := []byte(`{"metadata":{"labels":{"` + r.app + `":"open"}}}`)
	rig.Must(r.Client.CoreV1().Nodes().Patch(t.Context(), old[0].Spec.NodeName, types.MergePatchType, label, metav1.PatchOptions{}))(t)
	app.Succeed(job)

	before := app.LivePods()[0]
	r.helm("uninstall", "podsvc")
	rig.Eventually(t, "the replicas are gone", func() bool { return len(r.pods()) == 0 })
	if pods := app.LivePods(); len(pods) != 1 || pods[0].UID != before.UID || pods[0].Status.Phase != corev1.PodRunning {
		t.Errorf("want pod %s still running, got %v", before.Name, pods)
	}

	r.install("--set", "replicaCount=1")
	app = r.connect(token)
	app.Succeed(job)
	app.Succeed(app.Scale(client.Scaling{AppType: "web", Replicas: 0}))
}

func TestAStateNamespaceThatExistsIsUsedButNotSharedByAccident(t *testing.T) {
	t.Parallel()
	r := newRelease(t)
	r.createNamespace(r.state, nil)
	r.install("--create-namespace", "--set", "replicaCount=0")
	if roles := rig.Must(r.Client.RbacV1().Roles(r.state).List(t.Context(), metav1.ListOptions{}))(t).Items; len(roles) != 1 {
		t.Errorf("want one Role in %s, got %d", r.state, len(roles))
	}

	owner := []byte(`{"metadata":{"annotations":{"meta.helm.sh/release-name":"other","meta.helm.sh/release-namespace":"elsewhere"}}}`)
	rig.Must(r.Client.CoreV1().Namespaces().Patch(t.Context(), r.state, types.MergePatchType, owner, metav1.PatchOptions{}))(t)
	_, err := helm(t, r.Kubeconfig, "upgrade", "podsvc", chart, "--reuse-values", "--namespace", r.namespace)
	if err == nil {
		t.Fatal("another release's state namespace was accepted")
	}
	contains(t, err.Error(), "belongs to release elsewhere/other")
	r.upgrade("--set", "stateNamespace="+r.state)
}
