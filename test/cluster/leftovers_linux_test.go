package cluster

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/test/cluster/internal/cgroup"
	"github.com/podsvc/podsvc/test/cluster/internal/process"
)

const callerRole = "podsvc-test-caller"

// The caller prints its cluster's folder once a container runs, and never stops it.
func init() {
	process.Role(callerRole, func([]string) error {
		ctx := context.Background()
		c, err := Start(ctx, Options{Node: Real, Log: io.Discard})
		if err != nil {
			return err
		}
		if err := createPod(ctx, c, "sleeper", c.Image, "sleep", "600"); err != nil {
			return err
		}
		if err := c.await(ctx, "node", func(ctx context.Context) error { return podSays(ctx, c, "sleeper", "Running") }); err != nil {
			return err
		}
		fmt.Println(c.Dir)
		_, err = io.Copy(io.Discard, os.Stdin)
		return err
	})
}

// leftovers names each folder, cgroup, mount and process of the cluster in dir.
func leftovers(dir string) error {
	name := filepath.Base(dir)
	var errs []error
	cgroups, _ := cgroup.Paths(name) // none on a machine without cgroups
	for _, path := range append(cgroups, dir) {
		if _, err := os.Stat(path); err == nil {
			errs = append(errs, fmt.Errorf("%s exists", path))
		}
	}
	processes, err := filepath.Glob("/proc/[0-9]*")
	for _, p := range processes {
		folder, _ := os.Readlink(p + "/cwd")
		mounts, _ := os.ReadFile(p + "/mountinfo")
		if strings.Contains(folder+string(mounts), name) {
			errs = append(errs, fmt.Errorf("%s works in or has mounted %s", p, dir))
		}
	}
	return errors.Join(append(errs, err)...)
}

func testKilledCaller(t *testing.T) {
	caller, err := process.Self(callerRole)
	check(t, err)
	caller.Stderr = t.Output()
	_, err = caller.StdinPipe()
	check(t, err)
	out, err := caller.StdoutPipe()
	check(t, err)
	check(t, caller.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	dir := strings.TrimSpace(line)
	if err != nil || leftovers(dir) == nil {
		t.Errorf("no cluster runs in %q: %v", dir, err)
	}
	check(t, caller.Process.Kill())
	if caller.Wait() == nil || t.Failed() {
		t.Fatal("the caller did not wait to be killed")
	}
	eventually(t, func() error { return leftovers(dir) })
}

func TestAFailedStartSaysWhyAndLeavesNothing(t *testing.T) {
	bin, tmp := t.TempDir(), t.TempDir()
	for name, script := range map[string]string{"etcd": "echo the disk is full; exit 1", "kube-apiserver": "exec /bin/sleep 600"} {
		check(t, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
	}
	t.Setenv("PATH", bin)
	t.Setenv("TMPDIR", tmp)
	_, err := Start(t.Context(), Options{Node: None, Log: t.Output()})
	if err == nil || !strings.Contains(err.Error(), "etcd ended") || !strings.Contains(err.Error(), "the disk is full") {
		t.Errorf("with a broken etcd: %v", err)
	}

	check(t, os.Remove(filepath.Join(bin, "etcd")))
	check(t, os.Symlink("kube-apiserver", filepath.Join(bin, "etcd")))
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Start(canceled, Options{Node: None, Log: t.Output()}); !errors.Is(err, context.Canceled) {
		t.Errorf("when canceled: %v", err)
	}
	if left, err := os.ReadDir(tmp); len(left) > 0 || err != nil {
		t.Errorf("left behind: %v, %v", left, err)
	}
}
