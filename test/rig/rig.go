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
	"testing"
	"time"

	"github.com/podsvc/podsvc/test/cluster"
)

// Patience is how long a test waits for anything. It is far above what a healthy
// run needs: tests assert what happens, never how fast.
const Patience = 3 * time.Minute

// Rig is a cluster and a podsvc binary.
type Rig struct {
	*cluster.Cluster
	Binary string
}

// Start builds podsvc with the given flags of go build, and starts a cluster.
func Start(ctx context.Context, node cluster.Node, buildFlags ...string) (*Rig, error) {
	c, err := cluster.Start(ctx, cluster.Options{Node: node})
	if err != nil {
		return nil, err
	}
	r := &Rig{Cluster: c, Binary: filepath.Join(c.Dir, "podsvc")}
	arguments := append(append([]string{"build"}, buildFlags...), "-o", r.Binary, "github.com/podsvc/podsvc/cmd/podsvc")
	if output, err := exec.CommandContext(ctx, "go", arguments...).CombinedOutput(); err != nil {
		_ = c.Stop()
		return nil, fmt.Errorf("building podsvc: %w\n%s", err, output)
	}
	return r, nil
}

// Main is a TestMain: it hands a rig to setUp, runs the tests and exits. podsvc is
// built with the race detector. Tests here wait more than they work, so
// parallel of them run at once, unless -parallel says otherwise.
func Main(m *testing.M, node cluster.Node, parallel int, setUp func(*Rig) error) {
	_ = flag.Set("test.parallel", fmt.Sprint(parallel))
	flag.Parse()
	code := 1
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
	os.Exit(code)
}

// Eventually fails the test unless the condition comes to hold.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	if !poll(condition) {
		t.Fatalf("still not so after %s: %s", Patience, what)
	}
}

func poll(condition func() bool) bool {
	pause := 10 * time.Millisecond
	for deadline := time.Now().Add(Patience); !condition(); time.Sleep(pause) {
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
