package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

// attach uses the cluster that the environment names.
func (c *Cluster) attach(ctx context.Context) error {
	kubeconfig := os.Getenv(kubeconfigVariable)
	c.Image = os.Getenv(imageVariable)
	if kubeconfig == "" || c.Image == "" {
		return errors.New("an existing cluster takes both variables: " + existingHint)
	}
	if err := c.connect(kubeconfig); err != nil {
		return fmt.Errorf("%s: %w", kubeconfigVariable, err)
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if err := c.apiServerReady(ctx); err != nil {
		return fmt.Errorf("the cluster of %s is not ready: %w", kubeconfigVariable, err)
	}
	c.logf("using the existing cluster at %s", c.Config.Host)
	return nil
}

// connect sets Kubeconfig, Config and Client from that one file. It never falls
// back to the user's own kubeconfig or to a pod's service account.
func (c *Cluster) connect(kubeconfig string) (err error) {
	if c.Kubeconfig, err = filepath.Abs(kubeconfig); err != nil {
		return err
	}
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: c.Kubeconfig}).Load()
	if err != nil {
		return err
	}
	if c.Config, err = clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig(); err != nil {
		return err
	}
	c.Config.QPS = -1
	c.Client, err = kubernetes.NewForConfig(c.Config)
	return err
}
