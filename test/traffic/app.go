// Package traffic has a small web app and its visitors, to count what an app's users see of a release.
// It needs the harness's own real node.
package traffic

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
)

const (
	nameAndTag = "webapp:1"
	// Image runs the command in the folder webapp, which has the flags. It has busybox too.
	Image = cluster.Registry + "/" + nameAndTag
)

// Push builds Image, and gives it to the cluster.
func Push(ctx context.Context, c *cluster.Cluster) error {
	folder, err := os.MkdirTemp(c.Dir, "webapp-")
	if err != nil {
		return err
	}
	build := exec.CommandContext(ctx, "go", "build", "-ldflags=-s", "-o", filepath.Join(folder, "webapp"), "github.com/podsvc/podsvc/test/traffic/webapp")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the web app: %w\n%s", err, output)
	}
	return c.Push(ctx, nameAndTag, cluster.Image{Busybox: true, Folder: folder, Entrypoint: []string{"/webapp"}})
}

// Release returns a release of the app as type web, with a readiness probe. All else is left to podsvc's defaults.
func Release(version string, replicas int32, flags ...string) client.Release {
	ready := &client.Probe{HTTPGet: &client.HTTPProbe{Path: "/ready", Port: 8000}, InitialDelaySeconds: new(int32(1)), PeriodSeconds: 1}
	ready.TimeoutSeconds = 5 // On a busy machine, a good pod may need more than a second.
	return client.Release{
		Version: version, Image: Image, Args: append([]string{"-version", version}, flags...), Replicas: &replicas,
		Healthcheck: client.Healthcheck{ReadinessProbe: ready}, Processes: map[string]client.Process{"web": {}},
	}
}
