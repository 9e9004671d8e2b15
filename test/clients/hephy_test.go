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

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

type object = map[string]any

// hephy is a process of Hephy's controller, as far as its scheduler can tell.
type hephy struct {
	*rig.App
	calls   io.Writer
	answers *json.Decoder
}

// hephyEnvs are an app's variables in Hephy's order, of which the last decides between names that share a key.
const hephyEnvs = `{"PORT": 8000, "no_proxy": "lost", "NO_PROXY": "kept", "FLAG": true, "NESTED": {"a": [1]}, "EMPTY": "", "UNI": "é\n$$"}`

func newHephy(app *rig.App, env ...string) *hephy {
	t := app.T
	c := newCall(t, rig.Must(cluster.Tool(t.Context(), "python3.8"))(t), "-B", "../../contrib/hephy/testdata/controller.py")
	c.Env = append(c.Env, "PYTHONPATH=../../contrib/hephy", "PODSVC_SERVER="+app.URL, "KUBECTL="+rig.Must(cluster.Tool(t.Context(), "kubectl"))(t))
	c.Env, c.Stdout = append(c.Env, env...), nil
	calls, answers := rig.Must(c.StdinPipe())(t), rig.Must(c.StdoutPipe())(t)
	c.started()
	t.Cleanup(func() {
		if _ = calls.Close(); c.code() > 0 || t.Failed() {
			t.Errorf("the controller's log:\n%s", &c.log)
		}
	})
	return &hephy{app, calls, json.NewDecoder(answers)}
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
	return h.send(method, kwargs)
}

func (h *hephy) send(method string, kwargs object) (result []any, exception string) {
	h.T.Helper()
	var answer struct {
		Result    []any
		Exception string
	}
	if json.NewEncoder(h.calls).Encode(object{"method": method, "namespace": h.Name, "kwargs": kwargs}) != nil || h.answers.Decode(&answer) != nil {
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
	t.Parallel()
	const crash, newWeb = `printf 'no \033[31mdatabase\0\n'; exit 3`, "echo new; " + rig.Idle
	for name, historyLimit := range map[string]string{"in another process": "3", "with no old ReplicaSet": "0"} {
		t.Run(name, func(t *testing.T) {
			h, limit := newHephy(realApp(t)), object{"deployment_revision_history_limit": historyLimit}
			h.succeeds(h.call("deploy", "web", "v2", "echo $$$$; "+rig.Idle, limit))
			h.succeeds(h.call("deploy", "worker", "v2", rig.Idle, limit))
			web, workers := h.container("web").Args, h.podsOf("worker")

			h.succeeds(h.call("deploy", "web", "v3", newWeb, limit))
			_, exception := h.call("deploy", "worker", "v3", crash, limit)
			contains(t, exception, "CrashLoop", "exited with code 3", "last lines of output", "no database")
			if historyLimit != "0" {
				h = newHephy(h.App)
			}
			h.succeeds(h.call("deploy", "web", "v2", newWeb, limit))
			h.succeeds(h.call("deploy", "worker", "v2", crash, limit))
			if !slices.Equal(h.Versions(), []string{"v2", "v2"}) || !slices.Equal(h.container("web").Args, web) || !slices.Equal(h.podsOf("worker"), workers) {
				t.Errorf("the versions are %v, web runs %q, and the workers are %v in place of %v", h.Versions(), h.container("web").Args, h.podsOf("worker"), workers)
			}
		})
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
		if r.Method == http.MethodGet && r.Header.Get("Authorization") == "Bearer first" {
			_ = os.WriteFile(token, []byte("second"), 0o600)
			w.WriteHeader(http.StatusUnauthorized)
			return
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
