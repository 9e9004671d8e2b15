//go:build ship

package monitoring

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

func TestPrometheusWatchesTwoReplicasAtWork(t *testing.T) {
	t.Parallel()
	// No metric depends on a container, and a cluster with no node runs on any Linux.
	lab := rig.Must(rig.Start(t.Context(), cluster.None))(t)
	t.Cleanup(func() {
		if err := lab.Stop(); err != nil {
			t.Error(err)
		}
	})
	leader := rig.Must(lab.Launch(rig.Name("state"), "--max-finished-jobs=3", "--metrics-by-app"))(t)
	rig.Eventually(t, "the first replica leads", leader.Leads)
	follower := rig.Must(lab.Launch(leader.State))(t)
	p := startPrometheus(t, lab, leader, follower)

	app := follower.NewApp(t)
	work(t, app, p)
	t.Run("ordinary work raises no alert", func(t *testing.T) {
		// Until the rules have seen the work, there is no alert whatever they say.
		worked := time.Now()
		rig.Eventually(t, "every rule has been evaluated since the work", func() bool {
			rules := p.rules(t)
			return len(rules) > 0 && !slices.ContainsFunc(rules, func(r rule) bool { return r.LastEvaluation.Before(worked) })
		})
		rig.Eventually(t, "no alert is pending", func() bool { return len(p.query(t, "ALERTS")) == 0 })
	})

	damaged := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "00000000-0000-7000-8000-000000000000"},
		Type:       "podsvc.io/job", StringData: map[string]string{"format": "1", "record": "{"},
	}
	rig.Must(app.Kube.CoreV1().Secrets(app.State).Create(t.Context(), damaged, metav1.CreateOptions{}))(t)
	p.await(t, alert("PodsvcUnreadableRecords"))

	another := follower.NewApp(t)
	release := another.WholeApp("v1")
	release.Replicas = new(int32(0))
	another.Succeed(another.Release(release))
	p.await(t, alert("PodsvcJobsRemovedEarly"))
	p.await(t, `sum(podsvc_job_step_duration_seconds_count{step="rollout"}) == 2`)
	rig.Eventually(t, "jobs with a key fill the leader's limit", func() bool {
		status, _, _ := leader.Send(t.Context(), another.Name, rig.Request{Path: "wait", Body: client.PodWait{For: "terminated"}}, rig.Name("key"))
		return status == http.StatusTooManyRequests
	})
	p.await(t, alert("PodsvcJobsRefused"))
	state := *app
	state.Name = app.State
	state.Limit(corev1.ResourceSecrets, "1")
	rig.Eventually(t, "a start is refused", func() bool {
		status, _, _ := app.Send(t.Context(), app.Name, rig.Request{Path: "wait", Body: client.PodWait{For: "ready"}}, "")
		return status == http.StatusServiceUnavailable
	})
	p.await(t, alert("PodsvcStoreRefusesWrites"))

	makeUnwell(t, another, "web", 1)
	makeUnwell(t, another, "worker", 0)
	byApp := fmt.Sprintf(`app_namespace=%q, namespace=%q`, another.Name, installation)
	p.await(t, `podsvc_process_unwell{app_type="web", health="degraded", reason="ImageNotFound", `+byApp+`}`)
	p.await(t, `podsvc_process_unwell{app_type="worker", health="down", reason="ImageNotFound", `+byApp+`}`)

	t.Run("metrics", func(t *testing.T) { checkMetrics(t, leader); checkMetrics(t, follower) })
	t.Run("rules", func(t *testing.T) { checkRules(t, p) })
	t.Run("dashboard", func(t *testing.T) { checkDashboard(t, p) })
	p.await(t, `ALERTS{alertname="PodsvcProcessesDegraded", app_type="web", `+byApp+`}`)

	leader.Process.Terminate(time.Minute)
	p.await(t, fmt.Sprintf(`podsvc_leader{instance=%q} == 1`, strings.TrimPrefix(follower.URL, "http://")))
	if _, page, err := follower.Fetch(t.Context(), "/metrics"); err != nil || strings.Contains(page, another.Name) {
		t.Errorf("a leader without --metrics-by-app names an app: %v\n%s", err, page)
	}
	p.await(t, `sum(podsvc_jobs_active{status="queued"}) == 1 and count(podsvc_leader) == 1 unless on () `+alert("PodsvcNoLeader"))
	follower.Process.Kill()
	p.await(t, alert("PodsvcNoLeader"))
}

// alert selects an alert of the installation, pending or firing.
func alert(name string) string {
	return fmt.Sprintf("ALERTS{alertname=%q, namespace=%q}", name, installation)
}

// work leaves deploys that have succeeded, have failed, run and are queued, and
// returns once Prometheus has counted each of them once.
func work(t *testing.T, app *rig.App, p prometheus) {
	t.Helper()
	empty := app.Web(rig.Serve)
	empty.Replicas = new(int32(0))
	app.Succeed(app.Deploy(empty))

	hopeless := app.Stalled("v2")
	hopeless.Replicas, hopeless.Grace.Unschedulable = new(int32(1)), new(int32(1))
	app.Expect(app.Deploy(hopeless), "Unschedulable")
	app.Expect(app.RestartType(client.Restart{AppType: "absent"}), "NotFound")

	for _, version := range []string{"v3", "v4"} {
		stalled := app.Stalled(version)
		stalled.Replicas = new(int32(1))
		app.Deploy(stalled)
	}
	for _, series := range []string{
		`podsvc_jobs_total{kind="deploy", status="succeeded"}`,
		`podsvc_jobs_total{kind="deploy", reason="Unschedulable"}`,
		`podsvc_jobs_total{kind="restart", reason="NotFound"}`,
		`podsvc_jobs_active{status="running"}`,
		`podsvc_jobs_active{status="queued"}`,
		`podsvc_leader`,
	} {
		p.await(t, "sum("+series+") == 1")
	}
	p.await(t, `sum(podsvc_http_requests_total{code="202"}) == 5`)
}

// makeUnwell scales a process type up by hand, and reports for its pods as a node would: so many are ready, and one more cannot start.
func makeUnwell(t *testing.T, app *rig.App, appType string, ready int) {
	t.Helper()
	deployments, pods := app.Kube.AppsV1().Deployments(app.Name), app.Kube.CoreV1().Pods(app.Name)
	patch := fmt.Appendf(nil, `{"spec": {"replicas": %d, "template": {"spec": {"nodeName": "imagined"}}}}`, ready+1)
	rig.Must(deployments.Patch(t.Context(), app.Name+"-"+appType, types.MergePatchType, patch, metav1.PatchOptions{}))(t)
	var made []corev1.Pod
	rig.Eventually(t, "it has its pods", func() bool {
		made = rig.Must(pods.List(t.Context(), metav1.ListOptions{LabelSelector: "type=" + appType, FieldSelector: "spec.nodeName=imagined"}))(t).Items
		return len(made) == ready+1
	})
	for n, pod := range made {
		status := `"phase": "Pending", "containerStatuses": [{"name": %q, "state": {"waiting": {"reason": "InvalidImageName"}}}]`
		if n < ready {
			status = `"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}], "containerStatuses": [{"name": %q, "ready": true, "state": {"running": {}}}]`
		}
		patch := fmt.Appendf(nil, `{"status": {`+status+`}}`, pod.Spec.Containers[0].Name)
		rig.Must(pods.Patch(t.Context(), pod.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status"))(t)
	}
}

// checkMetrics wants a page that promtool accepts and the manual describes.
func checkMetrics(t *testing.T, replica *rig.Podsvc) {
	status, page, err := replica.Fetch(t.Context(), "/metrics")
	names := regexp.MustCompile(`(?m)^# TYPE (podsvc_\w+)`).FindAllStringSubmatch(page, -1)
	if err != nil || status != http.StatusOK || len(names) == 0 {
		t.Fatalf("/metrics: %d, %v\n%s", status, err, page)
	}
	promtool(t, page, "check", "metrics")
	for _, name := range names {
		checkManual(t, "| `"+name[1]+"` |")
	}
}

// checkRules wants every alert healthy, explained, and made of series that podsvc
// really has, which promtool's made-up series cannot show.
func checkRules(t *testing.T, p prometheus) {
	rig.Eventually(t, "every rule has been evaluated", func() bool {
		return !slices.ContainsFunc(p.rules(t), func(r rule) bool { return r.Health == "unknown" })
	})
	rules := p.rules(t)
	if want := strings.Count(string(rig.Must(os.ReadFile(alertsFile))(t)), "- alert:"); len(rules) != want {
		t.Errorf("%d rules are loaded, want %d", len(rules), want)
	}
	selectors := regexp.MustCompile(`podsvc_\w+({[^}]*})?`)
	for _, r := range rules {
		if r.Health != "ok" {
			t.Errorf("%s is %s: %s", r.Name, r.Health, r.LastError)
		}
		for _, selector := range selectors.FindAllString(r.Query, -1) {
			if len(p.query(t, selector)) == 0 {
				t.Errorf("%s reads %s, which podsvc does not have", r.Name, selector)
			}
		}
		checkManual(t, "### "+r.Name)
	}
}

func checkManual(t *testing.T, text string) {
	t.Helper()
	if !strings.Contains(string(rig.Must(os.ReadFile(manualFile))(t)), text) {
		t.Errorf("%s lacks %q", manualFile, text)
	}
}
