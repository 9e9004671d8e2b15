//go:build ship

// Package install uses the last commit as a stranger would: from a clone.
package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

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

func TestAnInstalledBinaryServesAnotherModulesClient(t *testing.T) {
	dir := t.TempDir()
	sh(t, dir, `git clone -q "file://$1" podsvc`, rig.Must(filepath.Abs("../.."))(t))
	release := sh(t, dir, `cd podsvc; git describe --tags --exact-match 2>/dev/null || git rev-parse --short=12 HEAD`)
	sh(t, dir, `cd podsvc; GOBIN="$1" go install -buildvcs=auto ./cmd/podsvc`, filepath.Join(dir, "bin"))
	sh(t, dir, `
		mkdir controller; cd controller; cp ../podsvc/examples/deploy/main.go ../podsvc/go.sum .
		go mod init example.com/controller
		go mod edit -require github.com/podsvc/podsvc@v0.0.0 -replace github.com/podsvc/podsvc=../podsvc
		go build -mod=mod -o ../bin/controller .
		rm -rf ../podsvc`)
	if version := sh(t, dir, "bin/podsvc version"); !strings.Contains(version, release) {
		t.Errorf("%q does not name %s", version, release)
	}

	c := rig.Must(cluster.Start(t.Context(), cluster.Options{}))(t)
	t.Cleanup(func() { _ = c.Stop() })
	app := (&rig.Rig{Cluster: c, Binary: filepath.Join(dir, "bin/podsvc")}).Serve(t, rig.Name("state")).NewApp(t)
	if got := sh(t, dir, `bin/controller -url "$1" -app "$2" -image "$3"`, app.URL, app.Name, app.Image); got != "succeeded: 1 of 1 pods of v2 are ready" {
		t.Errorf("the example printed %q", got)
	}
}
