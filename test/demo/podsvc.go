package main

import (
	"context"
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

// startPodsvc builds podsvc into the cluster's folder, and runs it on that cluster.
func startPodsvc(ctx context.Context, c *cluster.Cluster, listen string) (*cluster.Process, error) {
	binary := filepath.Join(c.Dir, "podsvc")
	build := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/podsvc/podsvc/cmd/podsvc")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOTMPDIR="+c.Dir) // an interrupted build leaves its files in GOTMPDIR
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building podsvc: %w\n%s", err, output)
	}
	cmd := exec.Command(binary, "serve", "--kubeconfig", c.Kubeconfig, "--listen", listen, "--state-namespace", stateNamespace,
		"--allow-fields", "volumes,tolerations,service_account")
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
