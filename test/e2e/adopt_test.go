package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

// These have the shape in which Hephy's controller posts a release, with its
// empty lists and the whole pod manifest as the template. The arguments are the
// app, the image and the script.
const (
	hephySecret = `{"kind": "Secret", "apiVersion": "v1", "type": "Opaque", "data": {"port": "ODAwMA==", "deis-app": "eA=="},
	  "metadata": {"name": "%[1]s-v1-env", "labels": {"app": "%[1]s", "heritage": "deis", "version": "v1", "type": "env"}}}`
	hephyDeployment = `{"kind": "Deployment", "apiVersion": "apps/v1",
	  "metadata": {"name": "%[1]s-web", "labels": {"app": "%[1]s", "type": "web", "heritage": "deis"},
	               "annotations": {"kubernetes.io/change-cause": "first release"}},
	  "spec": {"replicas": 1, "selector": {"matchLabels": {"app": "%[1]s", "type": "web", "heritage": "deis"}},
	    "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}},
	    "template": {"kind": "Pod", "apiVersion": "v1",
	      "metadata": {"name": "%[1]s-web", "namespace": "%[1]s", "annotations": {"example.com/theirs": "kept"},
	                   "labels": {"app": "%[1]s", "version": "v1", "type": "web", "heritage": "deis"}},
	      "spec": {"restartPolicy": "Always", "nodeSelector": {}, "terminationGracePeriodSeconds": 30, "containers": [{
	        "name": "%[1]s-web", "image": %[2]q, "imagePullPolicy": "IfNotPresent", "volumeMounts": [],
	        "command": ["sh", "-c"], "args": [%[3]q],
	        "env": [{"name": "DEIS_APP", "valueFrom": {"secretKeyRef": {"name": "%[1]s-v1-env", "key": "deis-app"}}},
	                {"name": "PORT", "valueFrom": {"secretKeyRef": {"name": "%[1]s-v1-env", "key": "port"}}}],
	        "readinessProbe": {"tcpSocket": {"port": 8000}, "initialDelaySeconds": 5, "timeoutSeconds": 5,
	                           "periodSeconds": 5, "successThreshold": 1, "failureThreshold": 1}}]}}}}`
)

func decoded[T any](t *testing.T, format string, args ...any) *T {
	t.Helper()
	var object T
	if err := json.Unmarshal(fmt.Appendf(nil, format, args...), &object); err != nil {
		t.Fatal(err)
	}
	return &object
}

func TestAHephyDeploymentIsAdopted(t *testing.T) {
	app := newApp(t)
	rig.Must(app.Kube.CoreV1().Secrets(app.Name).Create(t.Context(), decoded[corev1.Secret](t, hephySecret, app.Name), metav1.CreateOptions{}))(t)
	theirs := decoded[appsv1.Deployment](t, hephyDeployment, app.Name, app.Image, rig.Serve)
	rig.Must(app.Kube.AppsV1().Deployments(app.Name).Create(t.Context(), theirs, metav1.CreateOptions{FieldManager: "hephy"}))(t)
	app.Succeed(app.WaitFor(client.PodWait{For: "ready"}))
	pods := uids(app.Pods())

	w := app.Script(rig.Serve)
	w.Routable, w.BuildType, w.ImagePullPolicy = true, "image", "IfNotPresent"
	w.PodTerminationGracePeriodSeconds = nil // So it has the default drain, which Hephy's template lacks.
	w.Envs = map[string]string{"PORT": "8000", "DEIS_APP": "x"}
	app.Succeed(app.Deploy(w))
	if !slices.Equal(uids(app.Pods()), pods) {
		t.Error("an unchanged deploy replaced the pod")
	}

	w = app.Web(rig.Serve)
	for i, own := range []map[string]string{{"example.com/ours": "1"}, nil} {
		w.Version, w.Annotations = fmt.Sprint("v", i+2), own
		app.Succeed(app.Deploy(w))
		template := app.Deployments()[0].Spec.Template
		if template.Annotations["example.com/theirs"] != "kept" || template.Annotations["example.com/ours"] != own["example.com/ours"] {
			t.Errorf("the annotations of %s: %v", w.Version, template.Annotations)
		}
		if c := template.Spec.Containers[0]; len(c.Env) > 0 || c.ReadinessProbe.TCPSocket != nil {
			t.Errorf("fields of the earlier owner are left: %+v", c)
		}
	}
}

func TestAnUnchangedDeployKeepsItsPods(t *testing.T) {
	app := newApp(t)
	w := app.Web(rig.Serve)
	first, second := app.Deploy(w), app.Deploy(w)
	app.Succeed(first)
	app.Succeed(second)
	w.Replicas = new(int32(2))
	app.Succeed(app.Deploy(w))
	pods := app.Pods()
	if len(pods) != 2 || pods[0].Annotations["podsvc.io/job"] != first.ID || pods[1].Annotations["podsvc.io/job"] != first.ID {
		t.Errorf("want two pods of the first deploy's template, have %d pods", len(pods))
	}
}
