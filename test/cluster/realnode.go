package cluster

import (
	"context"
	"fmt"
	"net"

	"github.com/podsvc/podsvc/test/cluster/internal/cgroup"
	"github.com/podsvc/podsvc/test/cluster/internal/node"
)

func (c *Cluster) startRealNode(ctx context.Context, cgroups []string) error {
	programs, err := c.tools.Runtime(ctx)
	if err != nil {
		return err
	}
	if programs["kubelet"], err = c.tools.Find(ctx, "kubelet"); err != nil {
		return err
	}
	if err := cgroup.Create(cgroups); err != nil {
		return fmt.Errorf("making the node's cgroups: %w", err)
	}
	network, err := node.NewNetwork()
	if err != nil {
		return err
	}
	c.network, c.closers = network, append(c.closers, network)
	if err := c.startRegistry(ctx, network, programs["busybox"]); err != nil {
		return err
	}
	kubeletPort, err := c.reservePort()
	if err != nil {
		return err
	}
	if err := c.startRelays(network, kubeletPort); err != nil {
		return err
	}
	cmd, err := node.Command(node.Config{
		Programs: programs, Cgroups: cgroups, Kubeconfig: kubeconfigFile, ClientCA: certFile, KubeletPort: kubeletPort,
	}, network)
	if err != nil {
		return err
	}
	if _, err := c.runDaemon("node", cmd); err != nil {
		return err
	}
	return c.awaitNodes(ctx, "node", 1)
}

// startRelays lets the kubelet and pods reach the API server, and the API server
// reach the kubelet.
func (c *Cluster) startRelays(network *node.Network, kubeletPort int) error {
	for _, address := range []string{loopback(c.apiPort), node.APIServerIP + ":443"} {
		listener, err := network.Listen(address)
		if err != nil {
			return err
		}
		c.closers = append(c.closers, newRelay(listener, func() (net.Conn, error) { return net.Dial("tcp4", loopback(c.apiPort)) }))
	}
	listener, err := net.Listen("tcp4", loopback(kubeletPort))
	if err != nil {
		return err
	}
	c.closers = append(c.closers, newRelay(listener, func() (net.Conn, error) { return network.Dial(context.Background(), loopback(kubeletPort)) }))
	return nil
}
