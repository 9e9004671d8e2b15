package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podsvc/podsvc/test/cluster/internal/node"
)

// Expose puts an app's pods of type web behind port 80 of the Service "web", and returns that Service's address and port.
// They must listen on port 8000. On the harness's real node, the first call starts kube-proxy, so only a test that has a Service pays for it.
func (c *Cluster) Expose(ctx context.Context, app string) (string, error) {
	if c.network != nil {
		if err := c.startProxy(ctx); err != nil {
			return "", err
		}
	}
	service, err := c.Client.CoreV1().Services(app).Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec: corev1.ServiceSpec{
			Selector: map[string]string{"app": app, "type": "web"},
			Ports:    []corev1.ServicePort{{Port: 80, TargetPort: intstr.FromInt32(8000)}},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("creating the Service of %s: %w", app, err)
	}
	return net.JoinHostPort(service.Spec.ClusterIP, "80"), nil
}

// Dial connects to the address and port of a Service or a pod, from inside the harness's real node.
func (c *Cluster) Dial(ctx context.Context, address string) (net.Conn, error) {
	if c.network == nil {
		return nil, errors.New("only the harness's own real node can be reached into")
	}
	return c.network.Dial(ctx, address)
}

// startProxy returns once kube-proxy runs.
func (c *Cluster) startProxy(ctx context.Context) error {
	c.apiMu.Lock()
	defer c.apiMu.Unlock()
	if c.proxy == nil {
		program, err := c.tools.Find(ctx, "kube-proxy")
		if err != nil {
			return err
		}
		env, err := c.tools.IPTables(ctx)
		if err != nil {
			return err
		}
		cmd, err := node.ProxyCommand(program, kubeconfigFile, env, c.network)
		if err != nil {
			return err
		}
		if c.proxy, err = c.runDaemon("kube-proxy", cmd); err != nil {
			return err
		}
	}
	return c.await(ctx, "kube-proxy", func(ctx context.Context) error {
		conn, err := c.network.Dial(ctx, node.ProxyHealth)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}
