package cluster

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/test/cluster/internal/process"
)

// limits is long, since tests may be keeping the machine busy.
const limits = 3 * time.Minute

// runDaemon starts a program that the cluster cannot do without.
func (c *Cluster) runDaemon(name string, cmd *exec.Cmd) (*Process, error) {
	daemon, err := c.Run(name, cmd)
	if err == nil {
		c.daemons = append(c.daemons, daemon)
	}
	return daemon, err
}

// await waits until ready returns nil. It gives up at once if a daemon ends, and
// quotes the log of that one or else of program.
func (c *Cluster) await(ctx context.Context, program string, ready func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, limits)
	defer cancel()
	for {
		err := ready(limited)
		if err == nil {
			return nil
		}
		for _, daemon := range c.daemons {
			if err := daemon.Err(); err != nil {
				return err
			}
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-limited.Done():
			if ctx.Err() != nil {
				return fmt.Errorf("waiting for %s: %w", program, ctx.Err())
			}
			return fmt.Errorf("%s is not ready after %v: %w; %s", program, limits, err, process.Tail(filepath.Join(c.Dir, program+".log")))
		}
	}
}

// awaitNodes waits until count nodes take pods.
func (c *Cluster) awaitNodes(ctx context.Context, program string, count int) error {
	return c.await(ctx, program, func(ctx context.Context) error {
		nodes, err := c.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		if ready := len(slices.DeleteFunc(nodes.Items, takesNoPods)); ready < count {
			return fmt.Errorf("%d of %d nodes take pods", ready, count)
		}
		return nil
	})
}

func takesNoPods(node corev1.Node) bool {
	return len(node.Spec.Taints) > 0 || !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}
