package manifest

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge"
)

// TestMain fixes the property tests' seed. -rapid.seed=0 picks a random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func deis() Options { return Options{Heritage: "deis"} }

// workload reads the smallest valid request with these members added.
func workload(t *testing.T, members string) spec.Workload {
	t.Helper()
	w, err := spec.AllowAll.ReadRender("shop", []byte(`{"image": "shop:v7", "version": "v7", "app_type": "web", `+members+`}`))
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// wantJSON compares got with the object that want decodes to. Empty and nil are the same.
func wantJSON[T any](t *testing.T, want string, got T) {
	t.Helper()
	var decoded T
	if err := json.Unmarshal([]byte(want), &decoded); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(decoded, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// The test data is the output of Deis Workflow's scheduler. A row that podsvc
// departs from on purpose says how, under "corrected".
func TestPodsMatchDeis(t *testing.T) {
	data, err := os.ReadFile("testdata/deis-pods.json")
	if err != nil {
		t.Fatal(err)
	}
	var rows []struct {
		Name         string
		Request, Pod json.RawMessage
	}
	if err := json.Unmarshal(data, &rows); err != nil || len(rows) == 0 {
		t.Fatalf("%d rows, %v", len(rows), err)
	}
	for _, row := range rows {
		t.Run(row.Name, func(t *testing.T) {
			w, err := spec.AllowAll.ReadRender("shop", row.Request)
			if err != nil {
				t.Fatal(err)
			}
			pod, _ := deis().Render(w)
			wantJSON(t, string(row.Pod), pod)
		})
	}
}

func TestDeployment(t *testing.T) {
	w := workload(t, `"replicas": 0, "deploy_batches": 2, "deployment_revision_history_limit": "4", "release_summary": "first",
		"restartPolicy": "Never", "labels": {"team": "a"}, "annotations": {"note": "b"}, "lifecycle_pre_stop": {"web": "kill $$"}`)
	wantJSON(t, `{"apiVersion": "apps/v1", "kind": "Deployment",
		"metadata": {"name": "shop-web", "namespace": "shop", "labels": {"app": "shop", "type": "web", "heritage": "ours"},
			"annotations": {"kubernetes.io/change-cause": "first"}},
		"spec": {"replicas": 0, "minReadySeconds": 5, "revisionHistoryLimit": 4, "progressDeadlineSeconds": 2147483647,
			"selector": {"matchLabels": {"app": "shop", "type": "web", "heritage": "ours"}},
			"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 2, "maxUnavailable": 0}},
			"template": {
				"metadata": {"name": "shop-web", "namespace": "shop", "annotations": {"note": "b"},
					"labels": {"app": "shop", "type": "web", "heritage": "ours", "version": "v7", "team": "a"}},
				"spec": {"restartPolicy": "Always", "terminationGracePeriodSeconds": 30, "containers": [{"name": "shop-web",
					"image": "shop:v7", "lifecycle": {"preStop": {"exec": {"command": ["/bin/bash", "-c", "kill $$"]}}}}]}}}}`,
		Options{Heritage: "ours"}.Deployment(w))
}

func TestOnlyRenderDefaultsReplicas(t *testing.T) {
	w := workload(t, `"replicas": null`)
	pod, rendered := deis().Render(w)
	wantJSON(t, `1`, rendered.Spec.Replicas)
	wantJSON(t, `"25%"`, rendered.Spec.Strategy.RollingUpdate.MaxSurge)
	wantJSON(t, `["", "shop-web-"]`, []string{pod.Name, pod.GenerateName})
	wantJSON(t, `null`, deis().Deployment(w).Spec.Replicas)
}

func TestARecreatedDeploymentHasNoSurge(t *testing.T) {
	wantJSON(t, `{"type": "Recreate"}`, deis().Deployment(workload(t, `"strategy": "recreate", "deploy_batches": 2`)).Spec.Strategy)
	wantJSON(t, `"RollingUpdate"`, deis().Deployment(workload(t, `"strategy": "rolling"`)).Spec.Strategy.Type)
}

func TestSecurityContexts(t *testing.T) {
	pod := deis().Pod(workload(t, `"restricted": true, "run_as_user": 1000`), "one", "")
	wantJSON(t, `{"runAsNonRoot": true, "runAsUser": 1000, "seccompProfile": {"type": "RuntimeDefault"}}`, pod.Spec.SecurityContext)
	wantJSON(t, `{"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}}`, pod.Spec.Containers[0].SecurityContext)

	pod = deis().Pod(workload(t, `"run_as_user": 7`), "one", "")
	wantJSON(t, `{"runAsUser": 7}`, pod.Spec.SecurityContext)
	wantJSON(t, `null`, pod.Spec.Containers[0].SecurityContext)
}

func TestRequestsCannotSetOurKeys(t *testing.T) {
	for key, field := range map[string]string{
		LabelApp: "labels", LabelVersion: "labels", LabelType: "labels", LabelHeritage: "labels", judge.AnnotationJob: "annotations",
	} {
		body := `{"image": "a", "version": "v1", "app_type": "web", "` + field + `": {"` + key + `": "x"}}`
		if _, err := spec.AllowAll.ReadDeploy("shop", []byte(body)); err == nil || !strings.Contains(err.Error(), field+"."+key+":") {
			t.Errorf("%s in %s: want an error that names it, got %v", key, field, err)
		}
	}
}

func TestManifestsShareNothingWithTheRequest(t *testing.T) {
	const members = `"replicas": 2, "labels": {"a": "b"}, "annotations": {"a": "b"}, "tags": {"a": "b"}, "args": ["a"],
		"memory": "1G", "routable": true, "envs": {"PORT": 80}, "run_as_user": 1`
	w := workload(t, members)
	d := deis().Deployment(w)
	template, c := d.Spec.Template, d.Spec.Template.Spec.Containers[0]
	*d.Spec.Replicas, *template.Spec.SecurityContext.RunAsUser, c.Args[0], c.ReadinessProbe.PeriodSeconds = 9, 9, "x", 9
	template.Annotations[judge.AnnotationJob], template.Labels["a"], template.Spec.NodeSelector["a"], d.Labels["a"] = "x", "x", "x", "x"
	delete(c.Resources.Limits, corev1.ResourceMemory)

	if diff := cmp.Diff(workload(t, members), w); diff != "" {
		t.Errorf("the request changed:\n%s", diff)
	}
	wantJSON(t, `{"app": "shop", "type": "web", "heritage": "deis"}`, d.Spec.Selector.MatchLabels)
}
