//go:build clients

package clients

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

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

// tool prepares a call of kubectl or helm in an app's namespace, with a home of its own.
func tool(app *rig.App, name string, args ...string) *call {
	c := newCall(app.T, rig.Must(cluster.Tool(app.T.Context(), name))(app.T), append(args, "-n", app.Name)...)
	c.Env = append(c.Env, "HOME="+app.T.TempDir())
	return c
}

func kubectl(app *rig.App, input string, args ...string) {
	app.T.Helper()
	input = strings.NewReplacer("IMAGE", app.Image, "IDLE", fmt.Sprintf("[sh, -c, %q]", rig.Idle)).Replace(input)
	tool(app, "kubectl", args...).reading(input).exits(0)
}

// kubeconfigOf returns the path of a kubeconfig for an app's namespace, whose user is the administrator with some change.
func kubeconfigOf(app *rig.App, change func(*clientcmdapi.AuthInfo)) string {
	config, path := rig.Must(clientcmd.LoadFromFile(lab.Kubeconfig))(app.T), filepath.Join(app.T.TempDir(), "kubeconfig")
	context := config.Contexts[config.CurrentContext]
	context.Namespace = app.Name
	change(config.AuthInfos[context.AuthInfo])
	if err := clientcmd.ResolveLocalPaths(config); err != nil || clientcmd.WriteToFile(*config, path) != nil {
		app.T.Fatal("cannot write the kubeconfig", err)
	}
	return path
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

// has fails the test unless the items, by names such as "Job/migrate", stand as wanted, and no other is unwell.
func (r report) has(t testing.TB, wants map[string]string) {
	t.Helper()
	missing := maps.Clone(wants)
	for _, item := range r.Items {
		name := item.Kind + "/" + item.Name
		if want, known := wants[name]; known && !matches(item, want) || !known && item.Problem != nil {
			t.Errorf("%s: want %q, got %s with %+v", name, want, item.Health, item.Problem)
		}
		delete(missing, name)
	}
	if len(missing) > 0 {
		t.Errorf("the report lacks %v", missing)
	}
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
			if name == "workloads" {
				wants["data-no-storage-class-0"] = "down Misconfigured class absent" // A StatefulSet makes this claim.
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
		return kubeconfigOf(app, func(user *clientcmdapi.AuthInfo) {
			user.Token, user.ClientCertificate, user.ClientCertificateData = app.Token(app.Name, "", rights...), "", nil
		})
	}
	reader := as("get deployments", "list deployments", "watch deployments", "list replicasets", "watch replicasets", "list pods", "watch pods")
	newCall(t, plainBinary, "check", "deployment", "web", "--wait", "--kubeconfig", reader).exits(1, "CrashLoop", "may not list events", "may not get pods/log")
	newCall(t, plainBinary, "check", "--kubeconfig", reader).exits(1, "CrashLoop", "may not list events", "may not list jobs")
	verb(app, "check", "--kubeconfig", as("list deployments", "list replicasets")).exits(2, "the right to read pods")
	newCall(t, plainBinary, "check", "-n", "absent").exits(2, "namespace absent does not exist")
}

func TestCheckJudgesACustomResourceByItsConditions(t *testing.T) {
	t.Parallel()
	lab.RequireOwnCluster(t)
	app := shared.NewApp(t)
	group := app.Name + ".example.com"
	kubectl(app, fmt.Sprintf(`---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: databases.%s}, spec: {group: %[1]s, scope: Namespaced,
  names: {kind: Database, plural: databases},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, group),
		"apply", "-f", "-")
	rig.Eventually(t, "the kind is served", func() bool { return tool(app, "kubectl", "get", "databases."+group).code() == 0 })
	set := func(condition string) (manifest string) {
		manifest = "---\n{apiVersion: " + group + "/v1, kind: Database, metadata: {name: orders}, status: {conditions: [{" + condition + "}]}}"
		kubectl(app, manifest, "apply", "-f", "-")
		return manifest
	}
	name := "databases." + group + "/orders"

	manifest := set(`type: Ready, status: "False", message: restoring a backup`)
	verb(app, "check", name).exits(4, "database/orders", "rolling", "restoring a backup")
	verb(app, "check", name, "--wait", "--timeout", "2s").exits(1, "Misconfigured", "restoring a backup")
	waiting := verb(app, "check", "-f", "-", "--wait").reading(manifest).started()
	waiting.log.await(t, "restoring a backup")
	set(`type: Ready, status: "True"`)
	waiting.exits(0, "healthy")
	set(`type: Stalled, status: "True", message: no such version`)
	verb(app, "check", name).exits(1, "Misconfigured", "no such version")
}

func TestCheckIsAPluginOfKubectl(t *testing.T) {
	t.Parallel()
	app, dir := shared.NewApp(t), t.TempDir()
	if err := os.Symlink(plainBinary, filepath.Join(dir, "kubectl-podsvc")); err != nil {
		t.Fatal(err)
	}
	plugin := func(args ...string) *call {
		c := tool(app, "kubectl", append([]string{"podsvc", "check"}, args...)...)
		c.Env = append(c.Env, "PATH="+dir)
		return c
	}
	plugin("serviceaccount/default").exits(0, "healthy")
	plugin("deployment/absent").exits(1, "NotFound", "there is no Deployment absent in namespace "+app.Name)
	plugin("--wiat").exits(2, "see kubectl podsvc check --help")
}

// applyHeldBack applies a Deployment and a Job whose pods get no node until the function that it returns is called.
func applyHeldBack(app *rig.App) (release func()) {
	app.T.Helper()
	kubectl(app, `---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {name: web}}, template: {metadata: {labels: {name: web}},
  spec: {schedulingGates: [{name: test}], containers: [{name: main, image: IMAGE, command: IDLE, readinessProbe: {exec: {command: ["true"]}, periodSeconds: 1}}]}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {template: {
  spec: {schedulingGates: [{name: test}], restartPolicy: Never, containers: [{name: main, image: IMAGE, command: ["true"]}]}}}}`, "apply", "-f", "-")
	return func() {
		rig.Eventually(app.T, "both have a pod", func() bool { return len(app.Pods()) == 2 })
		for _, pod := range app.Pods() {
			kubectl(app, "", "patch", "pod", pod.Name, "--type=merge", "-p", `{"spec": {"schedulingGates": []}}`)
		}
	}
}

func TestCheckExitsWith4UntilAllHaveSettled(t *testing.T) {
	app := realApp(t)
	release := applyHeldBack(app)
	verb(app, "check", "deploy/web").exits(4, "rolling")
	verb(app, "check", "job/migrate").exits(4, "running")
	verb(app, "check", "deploy/web", "deploy/absent").exits(1, "rolling", "NotFound")
	release()
	rig.Eventually(t, "it no longer exits with 4", func() bool { return verb(app, "check").code() != 4 })
	reportOf(verb(app, "check", "-o", "json").exits(0)).has(t, map[string]string{"Deployment/web": "healthy", "Job/migrate": "healthy"})
}

func TestCheckRedrawsItsLinesOnATerminal(t *testing.T) {
	app := realApp(t)
	release := applyHeldBack(app)
	emulator, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer emulator.Close()
	c := verb(app, "check", "--wait")
	c.Stdout, c.Stderr, c.Env = terminal, terminal, append(c.Env, "TERM=xterm", "NO_COLOR=1")
	c.started()
	_ = terminal.Close()
	var sent transcript
	var reading sync.WaitGroup
	reading.Go(func() { _, _ = io.Copy(&sent, emulator) }) // Linux reports the close as an error.

	// This goes up by a line for each workload and one that sums them up, and clears them.
	const redraw = "\r\x1b[3A\x1b[J"
	sent.await(t, redraw)
	release()
	c.exits(0)
	reading.Wait()
	frames := strings.Split(sent.String(), redraw)
	for frame, want := range map[int]string{
		0:               `^deployment/web +rolling +0/1.*\njob/migrate +running .*\n0 of 2 have settled .*\n$`,
		len(frames) - 2: `^deployment/web +healthy +1/1.*\njob/migrate +healthy .*\n2 of 2 have settled .*\n$`,
		len(frames) - 1: `^NAME .*\ndeployment/web +healthy .*\njob/migrate +healthy .*\n$`,
	} {
		if !regexp.MustCompile(want).MatchString(frames[frame]) {
			t.Errorf("frame %d of %d is %q, want %s", frame, len(frames), frames[frame], want)
		}
	}
}
