//go:build ship

package ship

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

const chart = "../../deploy/helm"

var (
	helmPath = sync.OnceValues(func() (string, error) { return cluster.Tool(context.Background(), "helm") })
	// startCluster runs on first use, so that the template tests need no cluster.
	startCluster = sync.OnceValues(start)
	started      *cluster.Cluster
)

func TestMain(m *testing.M) {
	// The tests wait more than they work.
	_ = flag.Set("test.parallel", "16")
	code := m.Run()
	if started != nil {
		if err := started.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

// realNode returns the cluster, whose registry has podsvc:1.
func realNode(t *testing.T) *cluster.Cluster {
	t.Helper()
	c := rig.Must(startCluster())(t)
	c.RequireRealNode(t)
	c.RequireOwnCluster(t)
	return c
}

func start() (_ *cluster.Cluster, err error) {
	ctx := context.Background()
	if started, err = cluster.Start(ctx, cluster.Options{}); err != nil || started.RegistryAddress() == "" {
		return started, err
	}
	binary, err := (&rig.Rig{Cluster: started}).Build(ctx, "-ldflags=-s -w")
	if err != nil {
		return nil, err
	}
	return started, pushPodsvc(ctx, started, "1", binary)
}

// pushPodsvc makes an image like the Dockerfile's.
func pushPodsvc(ctx context.Context, c *cluster.Cluster, tag, path string) error {
	binary, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return c.Push(ctx, "podsvc:"+tag, cluster.Image{
		Files:      map[string]cluster.File{"/podsvc": {Data: binary, Mode: 0o755}},
		Entrypoint: []string{"/podsvc"}, User: "65532:65532",
	})
}

// helm returns helm's standard output. It reads none of the user's settings.
func helm(t *testing.T, kubeconfig string, args ...string) (string, error) {
	t.Helper()
	home := t.TempDir()
	cmd := exec.CommandContext(t.Context(), rig.Must(helmPath())(t), args...)
	cmd.Env = []string{"HOME=" + home, "KUBECONFIG=" + kubeconfig}
	output, err := cmd.Output()
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) {
		err = fmt.Errorf("helm %s: %w\n%s%s", args[0], err, output, exit.Stderr)
	}
	return string(output), err
}
