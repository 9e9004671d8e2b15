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

// LastReleaseSource returns a folder with the last release's files. It skips the test in a clone that lacks that commit.
func LastReleaseSource(t testing.TB) string {
	t.Helper()
	root, source := filepath.Dir(Must(runIn(t, "", "go", "env", "GOMOD"))(t)), t.TempDir()
	archive := filepath.Join(source, "source.tar")
	if output, err := runIn(t, root, "git", "archive", "-o", archive, lastRelease); err != nil {
		t.Skipf("SKIPPED: this clone lacks commit %s, so upgrades are NOT TESTED; run git fetch --unshallow (%s)", lastRelease, output)
	}
	if output, err := runIn(t, source, "tar", "-xf", archive); err != nil {
		t.Fatalf("unpacking the last release: %v\n%s", err, output)
	}
	return source
}

// LastRelease returns the path of a build of LastReleaseSource.
func (r *Rig) LastRelease(t testing.TB) string {
	t.Helper()
	binary := filepath.Join(r.Dir, Name("podsvc-"+lastRelease))
	if output, err := runIn(t, LastReleaseSource(t), "go", "build", "-buildvcs=false", "-o", binary, "./cmd/podsvc"); err != nil {
		t.Fatalf("building the last release: %v\n%s", err, output)
	}
	return binary
}

func runIn(t testing.TB, dir, program string, arguments ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), program, arguments...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	output, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

// RestartAs is Restart with another build of podsvc, as in an upgrade.
func (p *Podsvc) RestartAs(binary string) error {
	p.binary = binary
	return p.Restart()
}
