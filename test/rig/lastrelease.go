package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// lastRelease is the commit of the last release, from which an upgrade must work.
const lastRelease = "07b973b"

// LastRelease returns the path of a build of the last release. It skips the test in a clone that lacks that commit.
func (r *Rig) LastRelease(t testing.TB) string {
	t.Helper()
	run := func(dir, program string, arguments ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), program, arguments...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
		output, err := cmd.CombinedOutput()
		return strings.TrimSpace(string(output)), err
	}
	root := filepath.Dir(Must(run("", "go", "env", "GOMOD"))(t))
	source, binary := t.TempDir(), filepath.Join(r.Dir, Name("podsvc-"+lastRelease))
	archive := filepath.Join(source, "source.tar")
	if output, err := run(root, "git", "archive", "-o", archive, lastRelease); err != nil {
		t.Skipf("SKIPPED: this clone lacks commit %s, so upgrades are NOT TESTED; run git fetch --unshallow (%s)", lastRelease, output)
	}
	for _, command := range [][]string{{"tar", "-xf", archive}, {"go", "build", "-buildvcs=false", "-o", binary, "./cmd/podsvc"}} {
		if output, err := run(source, command[0], command[1:]...); err != nil {
			t.Fatalf("building the last release: %v\n%s", err, output)
		}
	}
	return binary
}

// RestartAs is Restart with another build of podsvc, as in an upgrade.
func (p *Podsvc) RestartAs(binary string) error {
	p.binary = binary
	return p.Restart()
}
