//go:build bench

package cluster

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// This goes with the benchmarks, which need kwok anyway: building it takes minutes.
func TestSimulatedNodes(t *testing.T) {
	c := start(t, Simulated)
	nodes, err := c.Client.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	check(t, err)
	if len(nodes.Items) != 10 || nodes.Items[0].Status.Allocatable.Pods().Value() < 1000 {
		t.Errorf("want ten nodes for 1,000 pods each, got %v", nodes.Items)
	}
	check(t, createPod(t.Context(), c, "simulated", c.Image))
	awaitPod(t, c, "simulated", "Running")
}
