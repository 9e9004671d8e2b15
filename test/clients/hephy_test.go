//go:build clients

package clients

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

type object = map[string]any

// hephy is a process of Hephy's controller, as far as its scheduler can tell.
type hephy struct {
	*rig.App
	calls   io.Writer
	answers *json.Decoder
	process *call
}

// hephyEnvs are an app's variables in Hephy's order, of which the last decides between names that share a key.
const hephyEnvs = `{"PORT": 8000, "no_proxy": "lost", "NO_PROXY": "kept", "FLAG": true, "NESTED": {"a": [1]}, "EMPTY": "", "UNI": "é\n$$"}`

func newHephy(app *rig.App, env ...string) *hephy { return startHephy(app, "gunicorn", env) }

// bootHephy is the process that deploys each app's current release when the controller starts.
func bootHephy(app *rig.App, env ...string) *hephy {
	return startHephy(app, "load_db_state_to_k8s", env)
}

func startHephy(app *rig.App, command string, env []string) *hephy {
	t := app.T
	c := newCall(t, rig.Must(cluster.Tool(t.Context(), "python3.8"))(t), "-B", "../../contrib/hephy/testdata/controller.py", command)
	c.Env = append(c.Env, "PYTHONPATH=../../contrib/hephy", "PODSVC_SERVER="+app.URL, "KUBECTL="+rig.Must(cluster.Tool(t.Context(), "kubectl"))(t))
	c.Env, c.Stdout = append(c.Env, env...), nil
	calls, answers := rig.Must(c.StdinPipe())(t), rig.Must(c.StdoutPipe())(t)
	c.started()
	t.Cleanup(func() {
		if _ = calls.Close(); c.code() > 0 || t.Failed() {
			t.Errorf("the controller's log:\n%s", &c.log)
		}
	})
	return &hephy{app, calls, json.NewDecoder(answers), c}
}

// writeSecret does what Hephy does before each deploy, scale and run: it replaces the env Secret, with its own keys only.
func (h *hephy) writeSecret(version string) {
	secrets, ctx := h.Kube.CoreV1().Secrets(h.Name), h.T.Context()
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: h.Name + "-" + version + "-env", Labels: map[string]string{"app": h.Name, "heritage": "deis", "type": "env", "version": version}},
		StringData: map[string]string{"port": "8000", "no-proxy": "kept", "flag": "True", "nested": "{'a': [1]}", "empty": "", "uni": "é\n$$"},
	}
	if _, err := secrets.Update(ctx, secret, metav1.UpdateOptions{}); err != nil {
		rig.Must(secrets.Create(ctx, secret, metav1.CreateOptions{}))(h.T)
	}
}

// call makes a call with all the arguments that Hephy passes, and returns its result and its exception.
func (h *hephy) call(method, appType, version, script string, changes object) (result []any, exception string) {
	h.T.Helper()
	h.begin(method, appType, version, script, changes)
	return h.answer()
}

// begin is call without the wait for its answer.
func (h *hephy) begin(method, appType, version, script string, changes object) {
	h.writeSecret(version)
	kwargs := object{
		"name": h.Name + "-" + appType, "image": h.Image, "entrypoint": []string{"sh", "-c"}, "command": []string{script}, "envs": json.RawMessage(hephyEnvs),
		"memory": object{"web": "32M/64M", "cmd": "64MB", "worker": "0/64m"}, "cpu": object{"web": "10m/0.5", "cmd": ".05", "worker": "0/200m"},
		"tags": object{"kubernetes.io/os": "linux"}, "registry": object{"username": "u", "password": "registry-password"}, "replicas": 1,
		"version": version, "app_type": appType, "build_type": "dockerfile", "healthcheck": object{}, "routable": false,
		"lifecycle_post_start": object{"other": "echo up"}, "lifecycle_pre_stop": object{}, "deploy_batches": 0, "deploy_timeout": 120,
		"deployment_revision_history_limit": "3", "release_summary": "ops deployed abcdef1", "pod_termination_grace_period_seconds": 30,
		"pod_termination_grace_period_each": object{appType: "2"}, "image_pull_secret_name": nil, "image_pull_policy": "IfNotPresent", "set_pod_ip": false,
	}
	maps.Copy(kwargs, changes)
	h.write(method, kwargs)
}

func (h *hephy) send(method string, kwargs object) (result []any, exception string) {
	h.T.Helper()
	h.write(method, kwargs)
	return h.answer()
}

func (h *hephy) write(method string, kwargs object) {
	if err := json.NewEncoder(h.calls).Encode(object{"method": method, "namespace": h.Name, "kwargs": kwargs}); err != nil {
		h.T.Fatal(err)
	}
}

func (h *hephy) answer() (result []any, exception string) {
	h.T.Helper()
	var answer struct {
		Result    []any
		Exception string
	}
	if h.answers.Decode(&answer) != nil {
		h.T.Fatal("the controller has ended")
	}
	return answer.Result, answer.Exception
}

func (h *hephy) succeeds(result []any, exception string) []any {
	h.T.Helper()
	if exception != "" {
		h.T.Fatal(exception)
	}
	return result
}

func (h *hephy) podsOf(appType string) (uids []types.UID) {
	for _, pod := range h.LivePods() {
		if pod.Labels["type"] == appType {
			uids = append(uids, pod.UID)
		}
	}
	return uids
}

func (h *hephy) container(appType string) corev1.Container {
	return rig.Must(h.Kube.AppsV1().Deployments(h.Name).Get(h.T.Context(), h.Name+"-"+appType, metav1.GetOptions{}))(h.T).Spec.Template.Spec.Containers[0]
}

func TestHephyDeploysScalesAndRestarts(t *testing.T) {
	h := newHephy(realApp(t))
	h.succeeds(h.call("deploy", "web", "v2", rig.Serve, object{"routable": true, "set_pod_ip": "true"}))
	// A new pod must find its keys after Hephy has written the Secret again.
	h.succeeds(h.call("scale", "web", "v2", rig.Serve, object{"replicas": 2}))
	if web := h.container("web"); web.ReadinessProbe == nil || slices.ContainsFunc(web.Env, func(v corev1.EnvVar) bool { return v.Name == "POD_IP" }) {
		t.Errorf("the container is %+v", web)
	}
	liveness := object{"livenessProbe": object{"httpGet": object{"path": "/", "httpHeaders": nil}, "initialDelaySeconds": 2, "timeoutSeconds": 50}}
	h.succeeds(h.call("deploy", "web", "v3", rig.Serve, object{"routable": true, "healthcheck": liveness, "set_pod_ip": "enabled", "replicas": 1}))
	if pods := h.podsOf("web"); len(pods) != 2 || h.container("web").ReadinessProbe != nil {
		t.Errorf("after a change of config there are %d pods with %+v", len(pods), h.container("web"))
	}

	rig.Must(h.Kube.CoreV1().Secrets(h.Name).Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "objectstorage-keyfile"}}, metav1.CreateOptions{}))(t)
	h.succeeds(h.call("scale", "worker", "v3", rig.Idle, object{"build_type": "buildpack"}))
	worker := h.LivePods()[2]
	if _, exception := h.call("scale", "clock", "v3", "exit 3", nil); !strings.Contains(exception, "CrashLoop") || len(h.Deployments()) != 3 {
		t.Errorf("a failed first scale leaves %d Deployments, and says %q", len(h.Deployments()), exception)
	}
	for range 2 { // The second finds it gone.
		h.succeeds(h.send("pod.delete", object{"name": worker.Name}))
	}
	if worker.Labels["type"] != "worker" || slices.ContainsFunc(h.Pods(), func(pod corev1.Pod) bool { return pod.UID == worker.UID }) {
		t.Errorf("pod %s is still there, or was no worker", worker.Name)
	}
}

func TestHephysOwnRollbackKeepsTheOldCommands(t *testing.T) {
	const crash, newWeb = `printf 'no \033[31mdatabase\0\n'; exit 3`, "echo new; " + rig.Idle
	h, noHistory := newHephy(realApp(t)), object{"deployment_revision_history_limit": "0"}
	h.succeeds(h.call("deploy", "web", "v2", "echo $$$$; "+rig.Idle, noHistory))
	h.succeeds(h.call("deploy", "worker", "v2", rig.Idle, noHistory))
	web, workers := h.container("web").Args, h.podsOf("worker")

	h.succeeds(h.call("deploy", "web", "v3", newWeb, noHistory))
	_, exception := h.call("deploy", "worker", "v3", crash, noHistory)
	contains(t, exception, "CrashLoop", "exited with code 3", "last lines of output", "no database")
	h = newHephy(h.App)
	h.succeeds(h.call("deploy", "web", "v2", newWeb, noHistory))
	h.succeeds(h.call("deploy", "worker", "v2", crash, noHistory))
	if !slices.Equal(h.Versions(), []string{"v2", "v2"}) || !slices.Equal(h.container("web").Args, web) || !slices.Equal(h.podsOf("worker"), workers) {
		t.Errorf("the versions are %v, web runs %q, and the workers are %v in place of %v", h.Versions(), h.container("web").Args, h.podsOf("worker"), workers)
	}
}

func TestHephyNeverRunsTheCommandOfAnEarlierVersionOfTheSameName(t *testing.T) {
	h, noPods := newHephy(realApp(t)), object{"replicas": 0}
	deploy := func(version, script, want string) {
		t.Helper()
		h.succeeds(h.call("deploy", "web", version, script, noPods))
		if args := h.container("web").Args; !slices.Equal(args, []string{want}) {
			t.Errorf("%s runs %q, want %q", version, args, want)
		}
	}
	deploy("v2", "deleted app", "deleted app")
	deploy("v3", "deleted app", "deleted app")
	if err := h.Kube.AppsV1().Deployments(h.Name).Delete(t.Context(), h.Name+"-web", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	rig.Eventually(t, "the app is gone", func() bool { return len(h.Deployments()) == 0 })
	deploy("v3", "new app", "new app")
	deploy("v2", "new app", "new app")

	// A database that is restored from a backup gives out a version again.
	deploy("v4", "lost release", "lost release")
	deploy("v3", "lost release", "new app")
	deploy("v4", "new release", "new release")
}

func TestHephysFailedFirstDeployLeavesNoDeployment(t *testing.T) {
	h := newHephy(realApp(t))
	if _, exception := h.call("deploy", "web", "v2", rig.Idle, object{"image": h.Image + "-absent"}); exception == "" || len(h.Deployments()) != 0 {
		t.Errorf("it leaves %d Deployments, and says %q", len(h.Deployments()), exception)
	}
}

func TestHephysLooseSettingsAreTaken(t *testing.T) {
	h := newHephy(realApp(t))
	headers := []object{{"name": "X-A", "value": "b", "note": 1}}
	probe := object{"httpGet": object{"port": 8000, "httpHeaders": headers, "url": "/"}, "periodSeconds": 1, "timeoutSeconds": 100_000, "comment": "x"}
	h.succeeds(h.call("deploy", "web", "v2", rig.Serve, object{
		"envs": object{"A": strings.Repeat("я", 45_000), "B": strings.Repeat("🙂", 30_000)}, "healthcheck": object{"readinessProbe": probe},
		"deploy_timeout": 0, "deploy_batches": 9999, "pod_termination_grace_period_each": object{"web": "2", "other": ""},
	}))
	if got := h.container("web").ReadinessProbe; got.PeriodSeconds != 1 || !slices.Equal(got.HTTPGet.HTTPHeaders, []corev1.HTTPHeader{{Name: "X-A", Value: "b"}}) {
		t.Errorf("the probe is %+v", got)
	}
	for appType, seconds := range map[string]int{"worker": -1, "clock": 1_000_000} {
		settings := object{"replicas": 0, "deploy_timeout": seconds, "pod_termination_grace_period_each": object{appType: "99999999"}}
		h.succeeds(h.call("scale", appType, "v3", rig.Idle, settings))
	}
	h.succeeds(h.call("scale", "web", "v3", rig.Serve, object{"replicas": 0, "deploy_timeout": 0}))
	h.succeeds(h.call("run", "run", "v3", "true", object{"deploy_timeout": 0}))
}

func TestHephysRoutableTypesDrainUnlessTheyHaveAHook(t *testing.T) {
	h, liveness := newHephy(realApp(t)), object{"livenessProbe": object{"exec": object{"command": []string{"true"}}}}
	for appType, tt := range map[string]struct {
		changes object
		want    time.Duration
	}{
		"web":    {object{}, 5 * time.Second},
		"hasty":  {object{"pod_termination_grace_period_seconds": "13"}, 2 * time.Second},
		"hooked": {object{"lifecycle_pre_stop": object{"hooked": "sleep 1"}}, 0},
		"beside": {object{"lifecycle_pre_stop": object{"hooked": "sleep 1"}}, 5 * time.Second},
		"worker": {object{"routable": false}, 0},
	} {
		settings := object{"replicas": 0, "routable": true, "healthcheck": liveness, "pod_termination_grace_period_each": object{}}
		maps.Copy(settings, tt.changes)
		h.succeeds(h.call("deploy", appType, "v2", rig.Idle, settings))
		if got := diagnose.Drain(new(h.container(appType))); got != tt.want {
			t.Errorf("%s drains for %s, want %s", appType, got, tt.want)
		}
	}
	// Hephy's own scheduler deploys a version again if the template has any other label.
	for _, d := range h.Deployments() {
		if labels := slices.Sorted(maps.Keys(d.Spec.Template.Labels)); !slices.Equal(labels, []string{"app", "heritage", "type", "version"}) {
			t.Errorf("the template of %s has the labels %v", d.Name, labels)
		}
	}
}

func TestHephysRunStartsOnceAndItsExitCodeIsAResult(t *testing.T) {
	app := realApp(t)
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--namespaces", app.Name, "--auth", "token", "--token-file", file(t, "tokens", "first\nsecond\n"))
	token, upstream := file(t, "token", "first\n"), httputil.NewSingleHostReverseProxy(rig.Must(url.Parse(app.URL))(t))
	var starts atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(strings.NewReader(string(body))); strings.Contains(string(body), "registry-password") {
			t.Error("the registry's password was sent")
		}
		if r.Method == http.MethodPost && starts.Add(1) == 1 {
			upstream.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		if r.Method == http.MethodPost {
			_ = os.WriteFile(token, []byte("second"), 0o600)
		} else if r.Header.Get("Authorization") == "Bearer first" {
			t.Error("the token was not read anew")
		}
		upstream.ServeHTTP(w, r)
	}))
	defer proxy.Close()

	h := newHephy(app, "PODSVC_SERVER="+proxy.URL, "PODSVC_TOKEN_FILE="+token)
	result := h.succeeds(h.call("run", "run", "v2", `echo "$no_proxy $NO_PROXY $FLAG $NESTED [${EMPTY-unset}] $UNI"; [ "$(POD_IP)" = "$POD_IP" ] && sleep 1 && exit 2`,
		object{"name": app.Name + "-run-ig4zh", "set_pod_ip": "True"}))
	if !slices.Equal(result, []any{2.0, "kept kept True {'a': [1]} [] é\n$$\n"}) || starts.Load() != 2 {
		t.Errorf("got %q after %d requests", result, starts.Load())
	}
	if jobs := verb(app, "jobs", "--token", "second").exits(0).out.String(); strings.Count(jobs, "NonZeroExit") != 1 {
		t.Errorf("the jobs are:\n%s", jobs)
	}
	_, exception := h.call("run", "run", "v2", "true", object{"image": app.Image + "-absent"})
	contains(t, exception, "ImageNotFound")
	_, exception = h.call("run", "run", "v2", "true", object{"memory": object{"run": "much"}})
	contains(t, exception, "422", "memory.run")
}
