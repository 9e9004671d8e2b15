package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
)

// buildPodsvc returns a new folder with podsvc in it. Every user may read it, since the demo may run
// as root and its visitor not. Remove it even after an error.
func buildPodsvc(ctx context.Context, c *cluster.Cluster) (bin string, err error) {
	if bin, err = os.MkdirTemp("", "podsvc-demo-"); err != nil {
		return "", err
	}
	binary := filepath.Join(bin, "podsvc")
	// To stamp a build, git would rewrite its index, which root would then own.
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", binary, "github.com/podsvc/podsvc/cmd/podsvc")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOTMPDIR="+c.Dir) // an interrupted build leaves its files in GOTMPDIR
	if output, err := build.CombinedOutput(); err != nil {
		return bin, fmt.Errorf("building podsvc: %w\n%s", err, output)
	}
	return bin, errors.Join(os.Chmod(bin, 0o755), os.Chmod(binary, 0o755))
}

// startPodsvc runs the podsvc in bin on the cluster.
func startPodsvc(c *cluster.Cluster, bin, listen string) (*cluster.Process, error) {
	cmd := exec.Command(filepath.Join(bin, "podsvc"), "serve", "--kubeconfig", c.Kubeconfig, "--listen", listen, "--state-namespace", stateNamespace,
		"--auth", "none", "--allow-fields", "volumes,tolerations,service_account")
	// These variables are podsvc's flags, and were set for some other cluster.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PODSVC_") })
	return c.Run("podsvc", cmd)
}

func awaitReady(ctx context.Context, api *client.ClientWithResponses, podsvc *cluster.Process) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		response, err := api.GetReadinessWithResponse(ctx)
		if err := podsvc.Err(); err != nil {
			return err
		}
		if err == nil && response.StatusCode() == http.StatusOK {
			return nil
		}
		if err := pause(ctx); err != nil {
			log, _ := os.ReadFile(podsvc.LogFile()) // the error stands without it
			return fmt.Errorf("waiting for podsvc to be ready: %w; its log:\n%s", err, log)
		}
	}
}
