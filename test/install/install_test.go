//go:build ship

// Package install uses the last commit as a stranger would: from a clone.
package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

func sh(t *testing.T, dir, script string, arguments ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script, "sh"}, arguments...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "no_proxy=127.0.0.1")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func TestAnInstalledBinaryAndTheExamplesWorkOutsideTheModule(t *testing.T) {
	dir := t.TempDir()
	sh(t, dir, `git clone -q "file://$1" podsvc`, rig.Must(filepath.Abs("../.."))(t))
	release := sh(t, dir, `cd podsvc; git describe --tags --exact-match 2>/dev/null || git rev-parse --short=12 HEAD`)
	sh(t, dir, `cd podsvc; GOBIN="$1" go install -buildvcs=auto ./cmd/podsvc`, filepath.Join(dir, "bin"))
	sh(t, dir, `
		mkdir controller; cd controller; cp -r ../podsvc/examples/deploy ../podsvc/examples/verdict ../podsvc/go.sum .
		go mod init example.com/controller
		go mod edit -require github.com/podsvc/podsvc@v0.0.0 -replace github.com/podsvc/podsvc=../podsvc
		go build -mod=mod -o ../bin/ ./deploy ./verdict
		rm -rf ../podsvc`)
	if version := sh(t, dir, "bin/podsvc version"); !strings.Contains(version, release) {
		t.Errorf("%q does not name %s", version, release)
	}

	c := rig.Must(cluster.Start(t.Context(), cluster.Options{}))(t)
	t.Cleanup(func() { _ = c.Stop() })
	app := (&rig.Rig{Cluster: c, Binary: filepath.Join(dir, "bin/podsvc")}).Serve(t, rig.Name("state")).NewApp(t)
	if got := sh(t, dir, `bin/deploy -url "$1" -app "$2" -image "$3"`, app.URL, app.Name, app.Image); got != "succeeded: 1 of 1 pods of v2 are ready" {
		t.Errorf("the example of the client printed %q", got)
	}

	deployment := "deployment/" + app.Deployments()[0].Name
	verdict := func(objects ...string) string {
		return sh(t, dir, `export KUBECONFIG="$1"; shift; bin/verdict "$@" || echo "exit $?"`, append([]string{c.Kubeconfig, "-n", app.Name}, objects...)...)
	}
	if got := verdict(deployment); !strings.Contains(got, deployment+": 1 of 1 ") || !strings.HasSuffix(got, deployment+" is healthy") {
		t.Errorf("for a sound app, the example of package verdict printed:\n%s", got)
	}
	rig.Must(app.Kube.CoreV1().Services(app.Name).Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec:       corev1.ServiceSpec{Selector: map[string]string{"type": "wbe"}, Ports: []corev1.ServicePort{{Port: 8000}}},
	}, metav1.CreateOptions{}))(t)
	want := deployment + " is healthy\nservice/web is down\n  Misconfigured: its selector type=wbe matches no pod"
	if got := verdict(); !strings.Contains(got, want) || !strings.HasSuffix(got, "exit 1") {
		t.Errorf("for a Service that selects nothing, it printed:\n%s", got)
	}
}
