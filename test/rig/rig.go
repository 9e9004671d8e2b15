// Package rig runs podsvc as a process on a test cluster, and drives it through
// the generated client.
package rig

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/test/cluster"
)

// WaitLimit is how long a test waits for anything. It is far above what a healthy
// run needs: tests assert what happens, never how fast.
const WaitLimit = 3 * time.Minute

// Rig is a cluster and a podsvc binary.
type Rig struct {
	*cluster.Cluster
	Binary string

	once        sync.Once
	contract    *contract
	contractErr error
}

// Start builds podsvc with the given flags of go build, and starts a cluster.
func Start(ctx context.Context, node cluster.Node, buildFlags ...string) (*Rig, error) {
	c, err := cluster.Start(ctx, cluster.Options{Node: node})
	if err != nil {
		return nil, err
	}
	r := &Rig{Cluster: c}
	if r.Binary, err = r.Build(ctx, buildFlags...); err != nil {
		_ = c.Stop()
		return nil, err
	}
	return r, nil
}

// Build returns the path of a new build of podsvc, which lasts as long as the cluster.
func (r *Rig) Build(ctx context.Context, flags ...string) (string, error) {
	binary := filepath.Join(r.Dir, Name("podsvc"))
	cmd := exec.CommandContext(ctx, "go", slices.Concat([]string{"build"}, flags, []string{"-o", binary, "github.com/podsvc/podsvc/cmd/podsvc"})...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if slices.Contains(flags, "-race") {
		cmd.Env = append(cmd.Env, "CGO_ENABLED=1")
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building podsvc: %w\n%s", err, output)
	}
	return binary, nil
}

// vacate frees the node of a namespace's pods, as best it can. Deleting a namespace
// takes a hundred API calls, so that is done only where the cluster outlasts the tests.
func (r *Rig) vacate(namespace string) {
	ctx, all := context.Background(), metav1.ListOptions{}
	if r.Existing {
		_ = r.Client.CoreV1().Namespaces().Delete(ctx, namespace, metav1.DeleteOptions{})
		return
	}
	_ = r.Client.BatchV1().CronJobs(namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, all)
	_ = r.Client.AppsV1().Deployments(namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, all)
	_ = r.Client.AppsV1().ReplicaSets(namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, all)
	_ = r.Client.CoreV1().Pods(namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, all)
}

// takeTurn waits until no other package of this "go test" has its turn. Two that
// each keep a node busy would starve each other's pods.
func takeTurn() (end func()) {
	name := filepath.Join(os.TempDir(), fmt.Sprint("podsvc-tests-", os.Getppid()))
	lock, err := os.OpenFile(name, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return func() {}
	}
	_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) // Without it, the tests are only slower.
	return func() { _ = os.Remove(name); _ = lock.Close() }
}

// Main is a TestMain: it hands a rig to setUp, runs the tests and exits. podsvc is
// built with the race detector. Tests here wait more than they work, so
// parallel of them run at once, unless -parallel says otherwise.
func Main(m *testing.M, node cluster.Node, parallel int, setUp func(*Rig) error) {
	_ = flag.Set("test.parallel", fmt.Sprint(parallel))
	flag.Parse()
	code, endTurn := 1, takeTurn()
	r, err := Start(context.Background(), node, "-race")
	if err == nil {
		if err = setUp(r); err == nil {
			code = m.Run()
		}
		if stopErr := r.Stop(); stopErr != nil {
			err = stopErr
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	endTurn()
	os.Exit(code)
}

// Eventually fails the test unless the condition comes to hold.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	if !poll(condition) {
		t.Fatalf("still not so after %s: %s", WaitLimit, what)
	}
}

func poll(condition func() bool) bool {
	pause := 10 * time.Millisecond
	for deadline := time.Now().Add(WaitLimit); !condition(); time.Sleep(pause) {
		if time.Now().After(deadline) {
			return false
		}
		pause = min(2*pause, 250*time.Millisecond)
	}
	return true
}

// Must returns a function that gives back value, or fails the test with err.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
