package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// These tests are about what others have put beside podsvc's objects: webhooks, volumes, Secrets and Services.

func TestTheDryRunFailsOnlyOnWhatIsReal(t *testing.T) {
	ownerExists := func(app *rig.App, pod *corev1.Pod) string {
		for _, owner := range pod.OwnerReferences {
			if _, err := app.Kube.AppsV1().ReplicaSets(app.Name).Get(app.T.Context(), owner.Name, metav1.GetOptions{}); err != nil {
				return "there is no " + owner.Name
			}
		}
		return ""
	}
	for name, c := range map[string]struct {
		objection func(*rig.App, *corev1.Pod) string
		want      string
	}{
		"the owner is looked up": {ownerExists, "succeeded"},
		"and there must be one": {func(app *rig.App, pod *corev1.Pod) string {
			if len(pod.OwnerReferences) == 0 {
				return "bare pods are forbidden"
			}
			return ownerExists(app, pod)
		}, "succeeded"},
		"both in the same words": {func(app *rig.App, pod *corev1.Pod) string {
			if len(pod.OwnerReferences) == 0 || ownerExists(app, pod) != "" {
				return "a pod needs an owner that exists"
			}
			return ""
		}, "succeeded"},
		"the env Secret is looked up": {func(app *rig.App, pod *corev1.Pod) string {
			if len(pod.Spec.Containers[0].Env) == 0 {
				return ""
			}
			name := pod.Spec.Containers[0].Env[0].ValueFrom.SecretKeyRef.Name
			if _, err := app.Kube.CoreV1().Secrets(app.Name).Get(app.T.Context(), name, metav1.GetOptions{}); err != nil {
				return "something is missing"
			}
			return ""
		}, "succeeded"},
		"the image is refused": {func(_ *rig.App, pod *corev1.Pod) string { return "the image of " + pod.Name + " is not signed" }, "Rejected"},
	} {
		t.Run(name, func(t *testing.T) {
			app := newApp(t)
			lab.RequireOwnCluster(t)
			err := lab.Review(t.Context(), app.Name, registrationv1.Create, "pods", func(object []byte) admissionv1.AdmissionResponse {
				var pod corev1.Pod
				_ = json.Unmarshal(object, &pod) // It comes from the API server.
				objection := c.objection(app, &pod)
				return admissionv1.AdmissionResponse{Allowed: objection == "", Result: &metav1.Status{Message: objection}}
			})
			if err != nil {
				t.Fatal(err)
			}
			if job := app.Expect(app.Release(app.WholeApp("v1")), c.want); job.Error != nil && job.Error.Step != "check" {
				t.Errorf("it has failed only in %s", job.Error.Step)
			}
		})
	}
}

func TestAClaimIsDroppedOnlyByWhoeverMountedIt(t *testing.T) {
	app := newApp(t)
	lab.RequireOwnCluster(t)
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--namespaces", app.Name, "--allow-fields", "volumes")
	w := app.Web(rig.Serve)
	w.Replicas, w.Volumes = new(int32(0)), []client.Volume{{Path: "/old", Claim: "old"}}
	app.Succeed(app.Deploy(w))
	w.Volumes = nil
	if job := app.Succeed(app.Deploy(w)); len(job.Warnings) != 1 {
		t.Errorf("want only the warning that no pod has started: %+v", job.Warnings)
	}

	// Its name is one that podsvc gives too.
	mount := fmt.Appendf(nil, `{"spec": {"template": {"spec": {"volumes": [{"name": "volume-1", "persistentVolumeClaim": {"claimName": "uploads"}}],
		"containers": [{"name": "%s-web", "volumeMounts": [{"name": "volume-1", "mountPath": "/uploads"}]}]}}}}`, app.Name)
	rig.Must(app.Kube.AppsV1().Deployments(app.Name).Patch(t.Context(), app.Name+"-web", types.StrategicMergePatchType, mount, metav1.PatchOptions{FieldManager: "kubectl"}))(t)
	w.Version = "v2"
	app.Expect(app.Deploy(w), "Rejected", "uploads")
	w.Volumes = []client.Volume{{Path: "/elsewhere", Claim: "uploads"}}
	app.Expect(app.Deploy(w), "Rejected", "at /uploads")
	w.Volumes = []client.Volume{{Path: "/uploads", Claim: "uploads"}}
	app.Succeed(app.Deploy(w))
	app.Succeed(app.Terminate(client.Termination{AppType: "web"}))
	w.Volumes = nil
	app.Succeed(app.Deploy(w))

	injected := []corev1.Volume{{Name: "shared", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	if err := lab.Admit(t.Context(), app.Name, registrationv1.Update, "deployments", cluster.Adding("/spec/template/spec/volumes", injected)); err != nil {
		t.Fatal(err)
	}
	for _, w.Version = range []string{"v3", "v4"} {
		if job := app.Succeed(app.Deploy(w)); len(job.Warnings) != 1 {
			t.Errorf("what a webhook adds again is not dropped: %+v", job.Warnings)
		}
	}
}

func TestRemovingAnAppRemovesEveryEnvSecretOfPodsvcsOwn(t *testing.T) {
	app := newApp(t)
	theirs := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
		Name: app.Name + "-v0-env", Labels: map[string]string{"app": app.Name, "version": "v0", "type": "env", "heritage": "deis"},
	}}
	rig.Must(app.Kube.CoreV1().Secrets(app.Name).Create(t.Context(), theirs, metav1.CreateOptions{}))(t)
	w := app.Web(rig.Serve)
	w.Replicas, w.Envs = new(int32(0)), map[string]string{"PASSWORD": "old"}
	for _, w.Version = range []string{"v1", "v2"} {
		app.Succeed(app.Deploy(w))
	}
	app.Succeed(app.Terminate(client.Termination{AppType: "web"}))
	app.Succeed(app.Terminate(client.Termination{All: true}))
	if left := app.Secrets(); len(left) != 1 || left[0].Name != theirs.Name {
		t.Errorf("%d Secrets are left", len(left))
	}
}

func TestARunKeepsItsProcesssLabelsButGetsNoTraffic(t *testing.T) {
	app := realApp(t)
	w := app.Web(rig.Serve)
	w.Labels, w.Annotations = map[string]string{"team": "shop"}, map[string]string{"vault.example.com/role": "shop"}
	app.Succeed(app.Deploy(w))
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "shop"}, Spec: corev1.ServiceSpec{Selector: w.Labels, Ports: []corev1.ServicePort{{Port: 8000}}}}
	rig.Must(app.Kube.CoreV1().Services(app.Name).Create(t.Context(), service, metav1.CreateOptions{}))(t)

	job := app.Run(client.Workload{From: "web"})
	var run corev1.Pod
	rig.Eventually(t, "the run's container is ready", func() bool {
		pods := app.Pods()
		at := slices.IndexFunc(pods, func(p corev1.Pod) bool {
			return strings.Contains(p.Name, "-run-") && len(p.Status.ContainerStatuses) > 0
		})
		if at >= 0 {
			run = pods[at]
		}
		return at >= 0 && run.Status.ContainerStatuses[0].Ready
	})
	var endpoint *discoveryv1.Endpoint
	rig.Eventually(t, "the Service has seen the run", func() bool {
		for _, slice := range rig.Must(app.Kube.DiscoveryV1().EndpointSlices(app.Name).List(t.Context(), metav1.ListOptions{}))(t).Items {
			if at := slices.IndexFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return e.TargetRef.UID == run.UID }); at >= 0 {
				endpoint = &slice.Endpoints[at]
			}
		}
		return endpoint != nil
	})
	ready := slices.ContainsFunc(run.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue })
	if ready || *endpoint.Conditions.Ready || run.Annotations["vault.example.com/role"] != "shop" || run.Labels["type"] != "run" {
		t.Errorf("ready: %v, with %v and %v", ready, run.Labels, run.Annotations)
	}
	app.Expect(app.Cancel(job), "canceled")
}
