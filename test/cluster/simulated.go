package cluster

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const simulatedNodes = 10

func (c *Cluster) startSimulatedNodes(ctx context.Context) error {
	stages, err := c.tools.KwokStages(ctx)
	if err != nil {
		return err
	}
	args := []string{"--kubeconfig=" + kubeconfigFile, "--manage-all-nodes", "--node-lease-duration-seconds=40", "--cidr=10.244.0.0/16"}
	for _, stage := range stages {
		args = append(args, "--config="+stage)
	}
	if _, err := c.runTool(ctx, "kwok", args...); err != nil {
		return err
	}
	for n := range simulatedNodes {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("kwok-%d", n+1)}}
		if _, err := c.Client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil {
			return fmt.Errorf("creating node %s: %w", node.Name, err)
		}
	}
	return c.awaitNodes(ctx, "kwok", simulatedNodes)
}
