package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (c *Cluster) startControlPlane(ctx context.Context) (err error) {
	var peerPort int
	for _, port := range []*int{&c.apiPort, &c.etcdPort, &peerPort} {
		if *port, err = c.reservePort(); err != nil {
			return err
		}
	}
	if err := writeCredentials(c.Dir, "https://"+loopback(c.apiPort)); err != nil {
		return err
	}
	if err := c.connect(filepath.Join(c.Dir, kubeconfigFile)); err != nil {
		return err
	}
	clients, peers := "https://"+loopback(c.etcdPort), "https://"+loopback(peerPort)
	if _, err := c.runTool(ctx, "etcd", "--data-dir=etcd", "--logger=zap",
		"--listen-client-urls="+clients, "--advertise-client-urls="+clients, "--listen-peer-urls="+peers,
		"--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers,
		"--client-cert-auth", "--trusted-ca-file="+certFile, "--cert-file="+certFile, "--key-file="+keyFile,
		"--peer-client-cert-auth", "--peer-trusted-ca-file="+certFile, "--peer-cert-file="+certFile, "--peer-key-file="+keyFile,
	); err != nil {
		return err
	}
	if err := c.StartAPIServer(ctx); err != nil {
		return err
	}
	common := []string{"--kubeconfig=" + kubeconfigFile, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=1000"}
	if _, err := c.runTool(ctx, "kube-scheduler", common...); err != nil {
		return err
	}
	_, err = c.runTool(ctx, "kube-controller-manager", append(common,
		"--service-account-private-key-file="+signingKeyFile, "--root-ca-file="+certFile,
		"--flex-volume-plugin-dir=volume-plugins", // it would create the default, in /usr
	)...)
	return err
}

// StartAPIServer ends an outage, and returns once the API server is ready at its
// old address. It may be called while the API server runs.
func (c *Cluster) StartAPIServer(ctx context.Context) (err error) {
	if c.Existing {
		return errors.New("the API server of an existing cluster cannot be started")
	}
	c.apiMu.Lock()
	defer c.apiMu.Unlock()
	if c.apiServer == nil {
		c.apiServer, err = c.runTool(ctx, "kube-apiserver",
			"--etcd-servers=https://"+loopback(c.etcdPort), "--etcd-cafile="+certFile, "--etcd-certfile="+certFile, "--etcd-keyfile="+keyFile,
			"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", fmt.Sprintf("--secure-port=%d", c.apiPort),
			"--tls-cert-file="+certFile, "--tls-private-key-file="+keyFile, "--token-auth-file="+tokensFile, "--authorization-mode=RBAC",
			"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16",
			"--kubelet-preferred-address-types=Hostname", "--kubelet-client-certificate="+certFile, "--kubelet-client-key="+keyFile,
			"--service-account-issuer=https://kubernetes.default.svc",
			"--service-account-key-file="+signingKeyFile, "--service-account-signing-key-file="+signingKeyFile,
			// The pinned etcd is too old for streaming lists, which then stall informers.
			"--feature-gates=WatchList=false",
		)
		if err != nil {
			return err
		}
	}
	return c.await(ctx, "kube-apiserver", c.apiServerReady)
}

// StopAPIServer kills the API server, to make an outage. Pods keep running.
func (c *Cluster) StopAPIServer() error {
	if c.Existing {
		return errors.New("the API server of an existing cluster cannot be stopped")
	}
	c.apiMu.Lock()
	defer c.apiMu.Unlock()
	if c.apiServer != nil {
		c.apiServer.Kill()
		c.apiServer = nil
	}
	return nil
}

func (c *Cluster) apiServerReady(ctx context.Context) error {
	return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
}

// awaitControllers waits for what every pod of the default namespace mounts.
func (c *Cluster) awaitControllers(ctx context.Context) error {
	return c.await(ctx, "kube-controller-manager", func(ctx context.Context) error {
		core := c.Client.CoreV1()
		_, account := core.ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		_, authority := core.ConfigMaps(metav1.NamespaceDefault).Get(ctx, "kube-root-ca.crt", metav1.GetOptions{})
		return errors.Join(account, authority)
	})
}

// runTool starts a program with none of the caller's environment, from which
// etcd and kwok would take settings.
func (c *Cluster) runTool(ctx context.Context, name string, args ...string) (*Process, error) {
	path, err := c.tools.Find(ctx, name)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.Dir, "ETCD_UNSUPPORTED_ARCH=" + runtime.GOARCH}
	return c.runDaemon(name, cmd)
}
