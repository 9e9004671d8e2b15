//go:build clients

package clients

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/podsvc/podsvc/internal/cli/display"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

type report struct {
	Items  []display.Item
	Unseen []string
}

func reportOf(c *call) (r report) {
	c.t.Helper()
	if c.ProcessState == nil {
		c.code()
	}
	if err := json.Unmarshal([]byte(c.out.String()), &r); err != nil {
		c.t.Fatalf("%v: %s%s", err, &c.out, &c.log)
	}
	return r
}

func kubectl(app *rig.App, input string, args ...string) {
	app.T.Helper()
	input = strings.NewReplacer("IMAGE", app.Image, "IDLE", fmt.Sprintf("[sh, -c, %q]", rig.Idle)).Replace(input)
	path := rig.Must(cluster.Tool(app.T.Context(), "kubectl"))(app.T)
	newCall(app.T, path, append([]string{"--cache-dir", app.T.TempDir(), "-n", app.Name}, args...)...).reading(input).exits(0)
}

func applyDeployment(app *rig.App, name, container string) {
	app.T.Helper()
	kubectl(app, fmt.Sprintf(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {selector: {matchLabels: {name: %[1]s}},
  template: {metadata: {labels: {name: %[1]s}}, spec: {terminationGracePeriodSeconds: 1, containers: [{name: main, image: IMAGE, %s}]}}}}`, name, container),
		"apply", "-f", "-")
}

// matches reports whether a workload stands as its annotation "want" says.
func matches(w display.Item, want string) bool {
	parts := strings.SplitN(want, " ", 3)
	if len(parts) == 1 || w.Problem == nil {
		return w.Health == want
	}
	return w.Health == parts[0] && w.Problem.Reason == parts[1] && strings.Contains(w.Problem.Message+w.Problem.LogTail, parts[2])
}

func TestCheckNamesTheCauseOfEachBrokenWorkload(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"workloads", "quota"} {
		t.Run(name, func(t *testing.T) {
			lab.RequireOwnCluster(t)
			app := realApp(t)
			if name == "quota" {
				app.Limit(corev1.ResourceLimitsMemory, "64Mi")
			}
			manifests, wants := string(rig.Must(os.ReadFile("testdata/"+name+".yaml"))(t)), map[string]string{}
			for _, found := range regexp.MustCompile(`name: (\S+), annotations: \{want: "(.*)"`).FindAllStringSubmatch(manifests, -1) {
				wants[found[1]] = found[2]
			}
			kubectl(app, manifests, "apply", "-f", "-")

			pending, last := len(wants), map[string]display.Item{}
			for deadline := time.Now().Add(rig.WaitLimit); pending > 0 && time.Now().Before(deadline); time.Sleep(3 * time.Second) {
				for _, w := range reportOf(verb(app, "check", "-o", "json")).Items {
					want, known := wants[w.Name]
					if !known || w.Problem != nil && (!strings.Contains(want, " ") || strings.ContainsAny(w.Problem.Hint, "_")) {
						t.Fatalf("want %q, got %+v with %+v", want, w, w.Problem)
					}
					if before, seen := last[w.Name]; !seen || !matches(before, want) {
						if last[w.Name] = w; matches(w, want) {
							pending--
						}
					}
				}
			}
			for name, want := range wants {
				if !matches(last[name], want) {
					t.Errorf("%s: want %s, got %s with %+v", name, want, last[name].Health, last[name].Problem)
				}
			}
			verb(app, "check").exits(1, "hint")
		})
	}
}

func TestCheckWaitsForARolloutAndNeverWrites(t *testing.T) {
	app, proxy := realApp(t), lab.NewProxy(t)
	proxy.Set(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if r.Method != http.MethodGet {
			t.Errorf("it sent %s %s", r.Method, r.URL)
		}
		upstream.ServeHTTP(w, r)
	})
	wait := func(name string, args ...string) *call {
		return verb(app, "check", append([]string{"deploy/" + name, "--wait", "--kubeconfig", proxy.Kubeconfig}, args...)...)
	}
	applyDeployment(app, "old", "command: IDLE")
	applyDeployment(app, "web", "command: IDLE")
	wait("web", "--watch", "2s").exits(0, "healthy")
	// With no probe, this one is ready between its exits, and the old pod goes.
	applyDeployment(app, "web", `command: [sh, -c, "echo no database; sleep 2; exit 3"]`)
	wait("web").exits(1, "CrashLoop", "no database")
	wait("web", "--timeout", "1h").exits(1, "CrashLoop")

	applyDeployment(app, "late", `command: IDLE, readinessProbe: {exec: {command: ["true"]}, periodSeconds: 1}, livenessProbe: {tcpSocket: {port: 81}, periodSeconds: 2}`)
	wait("late", "--watch", "1s").exits(1, "LivenessFailed")
	applyDeployment(app, "slow", `command: IDLE, readinessProbe: {tcpSocket: {port: 81}, periodSeconds: 1}`)
	if item := reportOf(wait("slow", "--timeout", "15s", "-o", "json").exits(1)).Items[0]; !matches(item, "down ReadinessFailed refused") {
		t.Errorf("got %+v with %+v", item, item.Problem)
	}
	kubectl(app, "", "set", "image", "deploy/old", "main="+app.Image+"-absent")
	if item := reportOf(wait("old", "-o", "json").exits(1)).Items[0]; !matches(item, "degraded ImageNotFound absent") || item.Ready != 1 {
		t.Errorf("beside a pod that serves, got %+v with %+v", item, item.Problem)
	}
	wait("absent").exits(1, "there is no Deployment absent")
}

func TestCheckSaysWhatItMayNotSee(t *testing.T) {
	app := realApp(t)
	applyDeployment(app, "web", `command: [sh, -c, "echo secret; exit 3"]`)
	as := func(rights ...string) string {
		config, path := rig.Must(clientcmd.LoadFromFile(lab.Kubeconfig))(t), file(t, "kubeconfig", "")
		context := config.Contexts[config.CurrentContext]
		user := config.AuthInfos[context.AuthInfo]
		user.Token, user.ClientCertificate, user.ClientCertificateData, context.Namespace = app.Token(app.Name, "", rights...), "", nil, app.Name
		if err := clientcmd.ResolveLocalPaths(config); err != nil || clientcmd.WriteToFile(*config, path) != nil {
			t.Fatal("cannot write the kubeconfig", err)
		}
		return path
	}
	reader := as("get deployments", "list deployments", "watch deployments", "list replicasets", "watch replicasets", "list pods", "watch pods")
	newCall(t, plainBinary, "check", "deployment", "web", "--wait", "--kubeconfig", reader).exits(1, "CrashLoop", "may not list events", "may not get pods/log")
	newCall(t, plainBinary, "check", "--kubeconfig", reader).exits(1, "CrashLoop", "may not list events", "may not list jobs")
	verb(app, "check", "--kubeconfig", as("list deployments", "list replicasets")).exits(2, "the right to read pods")
	newCall(t, plainBinary, "check", "-n", "absent").exits(2, "namespace absent does not exist")
}
