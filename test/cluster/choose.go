package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/podsvc/podsvc/test/cluster/internal/node"
)

// Node is the kind of node that a cluster has.
type Node string

const (
	// Auto is the cluster of PODSVC_TEST_KUBECONFIG if that is set, else Real where
	// it can run, else Simulated. The other kinds ignore the variable.
	Auto Node = ""
	// Real is one node that runs up to 250 pods. It needs root and Debian's packages.
	Real Node = "real"
	// Simulated is ten kwok nodes, on which a pod is ready at once and runs nothing.
	Simulated Node = "kwok"
	// None is the control plane alone: pods stay pending.
	None Node = "none"
)

const (
	kubeconfigVariable = "PODSVC_TEST_KUBECONFIG"
	imageVariable      = "PODSVC_TEST_IMAGE"
	existingHint       = "set " + kubeconfigVariable + " to the kubeconfig of a throwaway cluster, and " + imageVariable + " to a busybox image that it can pull"
)

// choose sets Node and Existing.
func (c *Cluster) choose(wanted Node) error {
	if wanted == Auto && os.Getenv(kubeconfigVariable)+os.Getenv(imageVariable) != "" {
		c.Node, c.Existing = Real, true
		return nil
	}
	if runtime.GOOS != "linux" {
		return errors.New("the harness's own cluster needs Linux. " + c.ForRealContainers())
	}
	switch wanted {
	case Simulated, None:
		c.Node, c.whyNoNode = wanted, fmt.Sprintf("the cluster was started with node %q", wanted)
		return nil
	case Auto, Real:
	default:
		return fmt.Errorf("unknown kind of node %q: use %q, %q or %q", wanted, Real, Simulated, None)
	}
	err := node.Check()
	if err == nil {
		err = c.tools.CheckRuntime()
	}
	if err == nil {
		c.Node = Real
		return nil
	}
	err = fmt.Errorf("no real node can run here: %w", err)
	if wanted == Real {
		return err
	}
	c.Node, c.whyNoNode = Simulated, err.Error()
	c.logf("%v. Using SIMULATED nodes, on which pods become ready but run nothing. %s", err, c.ForRealContainers())
	return nil
}

// ForRealContainers gives the lines that get real containers, for a cluster that has none.
func (c *Cluster) ForRealContainers() string {
	command, advice := cmp.Or(c.command, "make test"), "For real containers, "
	if runtime.GOOS == "linux" && os.Geteuid() != 0 && c.tools.CheckRuntime() == nil {
		advice += "run:\n\n  sudo env \"PATH=$PATH\" " + command + "\n\nOr "
	}
	return advice + "use a cluster of kind's:\n\n  kind create cluster --name podsvc --kubeconfig /tmp/kind.kubeconfig\n  " +
		kubeconfigVariable + "=/tmp/kind.kubeconfig " + imageVariable + "=busybox:1.37 " + command + "\n"
}
