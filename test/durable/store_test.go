package durable

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

func stored(app *rig.App) []corev1.Secret {
	return rig.Must(app.Kube.CoreV1().Secrets(app.State).List(app.T.Context(), metav1.ListOptions{}))(app.T).Items
}

func TestFinishedJobsExpireWithTheirOutput(t *testing.T) {
	lab.RequireRealNode(t)
	t.Parallel()
	app := ownPodsvc(t)
	job := app.Succeed(app.Run(app.Script("echo kept for a while; sleep 1")))
	if count := len(stored(app)); count != 2 {
		t.Fatalf("want the record and its output stored, have %d Secrets", count)
	}

	// The short TTL comes only now, so that nothing could expire before it was counted.
	app.Process.Terminate(rig.WaitLimit)
	app = replicaOf(app, "--job-ttl", "1s")
	rig.Eventually(t, "nothing is stored", func() bool { return len(stored(app)) == 0 })
	rig.Eventually(t, "the job is unknown", func() bool {
		status, _, _ := app.Fetch(t.Context(), "/v1/jobs/"+job.ID)
		return status == http.StatusNotFound
	})
}

func TestAFullServiceRefusesAndRecovers(t *testing.T) {
	t.Parallel()
	app := ownPodsvc(t, "--max-unfinished-jobs", "1")
	wait := client.PodWait{For: "ready", Timeout: 3600}
	job := app.WaitFor(wait)
	if refused := rig.Must(app.Client.WaitForPodsWithResponse(t.Context(), app.Name, nil, wait))(t); refused.StatusCode() != http.StatusTooManyRequests {
		t.Errorf("one job too many: %d %s", refused.StatusCode(), refused.Body)
	}
	app.Expect(app.Cancel(job), "canceled")
	app.WaitFor(wait)
}

func TestAKeyOutlivesItsOutput(t *testing.T) {
	lab.RequireRealNode(t)
	t.Parallel()
	app := ownPodsvc(t, "--max-store-size", "64Ki")
	request := post("run", app.Script("head -c 100000 /dev/zero; sleep 2"))
	_, first, err := app.Send(t.Context(), app.Name, request, "the-key")
	app.Succeed(rig.Must(first, err)(t))
	rig.Eventually(t, "the job is trimmed", func() bool { return app.Job(first).Result.OutputTruncated })

	_, again, err := app.Send(t.Context(), app.Name, request, "the-key")
	if err != nil || !again.CreatedAt.Equal(first.CreatedAt) || len(again.Warnings) != 1 || again.Warnings[0].Reason != "DetailsDropped" {
		t.Errorf("the repeat gave %+v, %v", again, err)
	}
	if output, log := app.Output(first), app.LogText(first); !strings.Contains(output, "dropped") || !strings.Contains(log, "dropped") {
		t.Errorf("the output is %.100q, and the log %q", output, log)
	}
	if count := len(stored(app)); count != 1 {
		t.Errorf("want only the record stored, have %d Secrets", count)
	}
}

func TestAStoreThatIsFullOfKeysStillTakesWhatEndsAnIncident(t *testing.T) {
	t.Parallel()
	app := ownPodsvc(t, "--max-finished-jobs", "1")
	_, job, err := app.Send(t.Context(), app.Name, post("deploy", quick(app, "v1")), "the-key")
	app.Succeed(rig.Must(job, err)(t))
	if status, _, err := app.Send(t.Context(), app.Name, post("deploy", quick(app, "v2")), ""); status != http.StatusTooManyRequests {
		t.Errorf("one job too many: %d, %v", status, err)
	}
	app.Expect(app.RollBack(client.Rollback{}), "NotFound")
	app.Succeed(app.Scale(client.Scaling{AppType: "web", Replicas: 2}))
	app.Succeed(app.Terminate(client.Termination{All: true}))
}

func TestAnUnreadableRecordIsReportedAndLeftAlone(t *testing.T) {
	t.Parallel()
	app := ownPodsvc(t, "--job-ttl", "1s")
	for n, data := range []map[string]string{{"format": "1", "record": "{"}, {"format": "99", "record": "{}"}} {
		id := fmt.Sprintf("00000000-0000-7000-8000-00000000000%d", n)
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: id}, Type: "podsvc.io/job", StringData: data}
		rig.Must(app.Kube.CoreV1().Secrets(app.State).Create(t.Context(), secret, metav1.CreateOptions{}))(t)
		if status, body, _ := app.Fetch(t.Context(), "/v1/jobs/"+id); status != http.StatusInternalServerError || !strings.Contains(body, "cannot be read") {
			t.Errorf("reading it: %d %s", status, body)
		}
	}
	if err := app.Restart(); err != nil {
		t.Fatal(err)
	}
	app.Succeed(app.Terminate(client.Termination{All: true}))
	rig.Eventually(t, "only the unreadable records are left", func() bool { return len(stored(app)) == 2 })
	if count := rig.Must(app.Metric("podsvc_job_records_unreadable"))(t); count != 2 {
		t.Errorf("the metric counts %v", count)
	}
}

// echoSecrets has the API server refuse the namespace's Secrets with a message that quotes them.
func echoSecrets(app *rig.App, namespace string) {
	t, admission, meta := app.T, app.Kube.AdmissionregistrationV1(), metav1.ObjectMeta{Name: namespace}
	rig.Must(admission.ValidatingAdmissionPolicies().Create(t.Context(), &admissionv1.ValidatingAdmissionPolicy{
		ObjectMeta: meta,
		Spec: admissionv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: &admissionv1.MatchResources{
				NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
				ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
					Operations: []admissionv1.OperationType{admissionv1.Create},
					Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"secrets"}},
				}}},
			},
			Validations: []admissionv1.Validation{{Expression: "false", MessageExpression: `"echo " + string(object.data[object.data.map(k, k)[0]])`}},
		},
	}, metav1.CreateOptions{}))(t)
	rig.Must(admission.ValidatingAdmissionPolicyBindings().Create(t.Context(), &admissionv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: meta,
		Spec:       admissionv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: namespace, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny}},
	}, metav1.CreateOptions{}))(t)
	t.Cleanup(func() {
		_ = admission.ValidatingAdmissionPolicyBindings().Delete(context.Background(), namespace, metav1.DeleteOptions{})
		_ = admission.ValidatingAdmissionPolicies().Delete(context.Background(), namespace, metav1.DeleteOptions{})
	})
	rig.Eventually(t, "the policy holds", func() bool {
		probe := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "probe"}, StringData: map[string]string{"a": "b"}}
		_, err := app.Kube.CoreV1().Secrets(namespace).Create(t.Context(), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err != nil && strings.Contains(err.Error(), "echo Yg==")
	})
}

func TestAnEnvValueGoesNowhereButItsSecret(t *testing.T) {
	lab.RequireRealNode(t)
	t.Parallel()
	const value = "hunter2-hunter2"
	app := ownPodsvc(t, "--log-level", "debug")
	w := quick(app, "v1")
	w.Envs = map[string]string{"PASSWORD": value}
	jobs := []client.Job{app.Succeed(app.Deploy(w))}

	// The runtime's error quotes the command, after the value was put into it.
	asCommand := named(w)
	asCommand.Command = []string{"/$(PASSWORD)"}
	jobs = append(jobs, app.Expect(app.Create(asCommand), "StartFailed"))

	echoSecrets(app, app.Name)
	w.Version = "v2"
	jobs = append(jobs, app.Expect(app.Deploy(w), "Rejected", app.Name+"-v2-env"), app.Expect(app.Run(w), "Rejected"))
	echoSecrets(app, app.State)
	status, _, refusal := app.Send(t.Context(), app.Name, post("deploy", w), "")
	if status != http.StatusServiceUnavailable || strings.Contains(refusal.Error(), "echo") {
		t.Errorf("a start that cannot be stored: %v", refusal)
	}

	shown := map[string]string{"the log": app.Log()}
	pods := "/v1/namespaces/" + app.Name + "/pods"
	paths := []string{"/metrics", "/v1/jobs", pods, pods + "/one/events", pods + "?raw=true", pods + "/one?raw=true"}
	for _, job := range jobs {
		paths = append(paths, "/v1/jobs/"+job.ID, "/v1/jobs/"+job.ID+"/logs")
	}
	for _, path := range paths {
		status, body, err := app.Fetch(t.Context(), path)
		if status != http.StatusOK || err != nil {
			t.Errorf("reading %s: %d %s %v", path, status, body, err)
		}
		shown[path] = body
	}
	for _, secret := range stored(app) {
		shown[secret.Name] = string(unpacked(secret.Data["record"]))
	}
	for where, text := range shown {
		if text == "" || strings.Contains(text, value) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(value))) {
			t.Errorf("%s is empty or holds the value: %s", where, text)
		}
	}
}
