// Package cluster starts a throwaway Kubernetes for tests and demos: etcd, the
// control plane, and a real node or simulated ones.
//
// It installs nothing system-wide and listens on loopback only, on free ports, so
// several clusters can run at once. No process, mount, cgroup or file outlives
// Stop, a failed Start, or the calling process, however that ends. For this it
// runs the calling binary again, in roles that never reach main.
package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/test/cluster/internal/cgroup"
	"github.com/podsvc/podsvc/test/cluster/internal/node"
	"github.com/podsvc/podsvc/test/cluster/internal/process"
	"github.com/podsvc/podsvc/test/cluster/internal/registry"
	"github.com/podsvc/podsvc/test/cluster/internal/tools"
)

// Options says what to start. The zero value is the best that the machine can run.
type Options struct {
	Node Node
	// Log gets a few lines of progress. The default is standard error.
	Log io.Writer
	// Command is how the user has started the caller, for advice on starting it another way. The default is "make test".
	Command string
}

// Cluster is a running cluster. Its methods are safe for concurrent use.
type Cluster struct {
	// Kubeconfig is the path of an administrator's kubeconfig.
	Kubeconfig string
	// Config is that administrator's, with no client-side rate limit.
	Config *rest.Config
	// Client is made from Config.
	Client kubernetes.Interface
	// Image is busybox, as the node sees it.
	Image string
	// Node is never Auto. An existing cluster counts as Real.
	Node Node
	// Existing is true for the cluster of PODSVC_TEST_KUBECONFIG.
	Existing bool
	// Dir holds the programs' logs, and is removed with the cluster.
	Dir string

	log       io.Writer
	command   string
	tools     *tools.Finder
	processes *process.Group
	closers   []io.Closer // written only during Start
	stop      func() error
	whyNoNode string // for the message of a skipped test

	apiPort, etcdPort int

	apiMu     sync.Mutex // guards these three once Start has returned
	apiServer *Process   // nil while it is stopped
	proxy     *Process   // nil until there is a Service
	daemons   []*Process

	network         *node.Network // nil without a real node of our own, and so is the registry
	registry        *registry.Registry
	registryAddress string
	busybox         []byte // the layer
	lateRegistry    atomic.Bool
}

// Process is a program started by Run.
type Process = process.Process

// Start returns once pods can be created in the default namespace and the nodes
// are ready. ctx bounds the start alone; the cluster runs until Stop.
func Start(ctx context.Context, o Options) (*Cluster, error) {
	began := time.Now()
	c := &Cluster{log: o.Log, command: o.Command, Image: Registry + "/busybox:1"}
	c.stop = sync.OnceValue(c.release)
	if c.log == nil {
		c.log = os.Stderr
	}
	if err := c.start(ctx, o.Node); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	if !c.Existing {
		c.logf("ready in %.1f s (node: %s); logs are in %s", time.Since(began).Seconds(), c.Node, c.Dir)
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, wanted Node) (err error) {
	if c.tools, err = tools.New(c.log); err != nil {
		return err
	}
	if err := c.choose(wanted); err != nil {
		return err
	}
	name := "podsvc-cluster-" + strings.ToLower(rand.Text()[:10])
	var cgroups []string
	if c.Node == Real && !c.Existing {
		if cgroups, err = cgroup.Paths(name); err != nil {
			return err
		}
	}
	if c.Dir, err = filepath.Abs(filepath.Join(os.TempDir(), name)); err != nil {
		return err
	}
	if c.processes, err = process.NewGroup(c.Dir, cgroups); err != nil {
		return err
	}
	if c.Existing {
		return c.attach(ctx)
	}
	if err := c.startControlPlane(ctx); err != nil {
		return err
	}
	switch c.Node {
	case Real:
		err = c.startRealNode(ctx, cgroups)
	case Simulated:
		err = c.startSimulatedNodes(ctx)
	}
	if err != nil {
		return err
	}
	return c.awaitControllers(ctx)
}

// Run starts a program that ends with the cluster at the latest. It runs in Dir,
// and its output goes to name.log there.
func (c *Cluster) Run(name string, cmd *exec.Cmd) (*Process, error) {
	return c.processes.Start(name, cmd)
}

// Stop ends all that Start and Run started, and removes Dir. An existing cluster
// is left as it is. Later calls return the first one's result.
func (c *Cluster) Stop() error { return c.stop() }

func (c *Cluster) release() error {
	var errs []error
	if c.processes != nil {
		errs = append(errs, c.processes.Close())
	}
	for _, closer := range slices.Backward(c.closers) {
		errs = append(errs, closer.Close())
	}
	return errors.Join(errs...)
}

func (c *Cluster) logf(format string, args ...any) {
	fmt.Fprintf(c.log, "cluster: "+format+"\n", args...)
}
