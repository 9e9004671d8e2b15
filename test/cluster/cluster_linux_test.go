package cluster

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/test/cluster/internal/process"
	"github.com/podsvc/podsvc/test/cluster/internal/tools"
)

// start returns a cluster that must be gone without a trace when the test ends.
func start(t *testing.T, kind Node) *Cluster {
	t.Helper()
	c, err := Start(t.Context(), Options{Node: kind, Log: t.Output()})
	check(t, err)
	t.Cleanup(func() {
		if t.Failed() && kind == Real {
			t.Log(process.Tail(filepath.Join(c.Dir, "node.log")))
		}
		check(t, c.Stop())
		check(t, leftovers(c.Dir))
	})
	return c
}

func TestRealNode(t *testing.T) {
	finder, err := tools.New(t.Output())
	check(t, err)
	if err := (&Cluster{tools: finder}).choose(Real); err != nil {
		Skip(t, err.Error())
	}
	c := start(t, Real)
	t.Run("pods", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T, *Cluster){
			"a pushed image runs":          testPushedImage,
			"a pod reaches the API server": testInClusterAddress,
			"a Service leads to its pod":   testService,
			"pulls fail in each way":       testFailingPulls,
			"the late registry comes up":   testLateRegistry,
			"the slow registry is slow":    testSlowRegistry,
			"the private registry lets in": testPrivateRegistry,
			"a memory limit kills":         testMemoryLimit,
			"the node is roomy and locked": testNode,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, c)
			})
		}
	})
	t.Run("a second cluster goes when its caller is killed", testKilledCaller)
	t.Run("pods run again after an outage", func(t *testing.T) {
		check(t, c.StopAPIServer())
		if c.apiServerReady(t.Context()) == nil {
			t.Fatal("the API server still answers")
		}
		check(t, c.StartAPIServer(t.Context()))
		check(t, createPod(t.Context(), c, "after", c.Image, "sleep", "600"))
		awaitPod(t, c, "after", "Running")
	})
}

func testPushedImage(t *testing.T, c *Cluster) {
	folder := t.TempDir()
	check(t, os.WriteFile(filepath.Join(folder, "greeting"), []byte("hello"), 0o644))
	check(t, c.Push(t.Context(), "team/app:v1", Image{
		Busybox: true, Folder: folder, User: "1000", Env: []string{"MARK=!"}, Entrypoint: []string{"/app/run"}, Cmd: []string{"user"},
		Files: map[string]File{"/app/run": {Data: []byte("#!/bin/sh\necho $(cat /greeting) $1 $(id -u)$MARK; sleep 600"), Mode: 0o755}},
	}))
	check(t, createPod(t.Context(), c, "pushed", Registry+"/team/app:v1"))
	awaitOutput(t, c, "pushed", "hello user 1000!")

	response, err := http.Head("http://" + c.RegistryAddress() + "/v2/team/app/manifests/v1")
	check(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Errorf("from the host, the registry answers %s", response.Status)
	}
	if c.Push(t.Context(), "untagged", Image{}) == nil {
		t.Error("an image with no tag was pushed")
	}
}

func testInClusterAddress(t *testing.T, c *Cluster) {
	script := `wget -O- http://$KUBERNETES_SERVICE_HOST:$KUBERNETES_SERVICE_PORT/; sleep 600`
	check(t, createPod(t.Context(), c, "inside", c.Image, "sh", "-c", script))
	awaitOutput(t, c, "inside", "400 Bad Request") // a TLS server's answer to plain HTTP
}

func testService(t *testing.T, c *Cluster) {
	address, err := c.Expose(t.Context(), "default")
	check(t, err)
	script := `echo served >/tmp/index.html; httpd -p 8000 -h /tmp; until timeout 2 wget -qO- http://` + address + `; do sleep 1; done; sleep 600`
	check(t, createPod(t.Context(), c, "served", c.Image, "sh", "-c", script))
	labels := []byte(`{"metadata": {"labels": {"app": "default", "type": "web"}}}`)
	_, err = c.Client.CoreV1().Pods("default").Patch(t.Context(), "served", types.MergePatchType, labels, metav1.PatchOptions{})
	check(t, err)
	awaitOutput(t, c, "served", "served")

	conn, err := c.Dial(t.Context(), address)
	check(t, err)
	check(t, conn.Close())
}

func testFailingPulls(t *testing.T, c *Cluster) {
	pulls := []struct{ pod, image, want string }{
		{"missing", Registry + "/nothing:1", "not found"},
		{"refused", AbsentRegistry + "/busybox:1", "connection refused"},
		{"denied", PrivateRegistry + "/busybox:1", "401 Unauthorized"},
	}
	for _, pull := range pulls {
		check(t, createPod(t.Context(), c, pull.pod, pull.image))
	}
	for _, pull := range pulls {
		awaitPod(t, c, pull.pod, pull.want)
	}
}

func testLateRegistry(t *testing.T, c *Cluster) {
	check(t, createPod(t.Context(), c, "early", LateRegistry+"/busybox:1"))
	awaitPod(t, c, "early", "failed to do request")
	c.SetLateRegistry(true)
	check(t, createPod(t.Context(), c, "late", LateRegistry+"/busybox:1"))
	awaitPod(t, c, "late", "Succeeded")
}

func testSlowRegistry(t *testing.T, c *Cluster) {
	ballast := make([]byte, 125_000)
	_, _ = rand.Read(ballast) // it never fails
	check(t, c.Push(t.Context(), "heavy:1", Image{Busybox: true, Files: map[string]File{"ballast": {Data: ballast}}}))
	began := time.Now()
	check(t, createPod(t.Context(), c, "slow", SlowRegistry+"/heavy:1", "sleep", "600"))
	awaitPod(t, c, "slow", "Running")
	if took := time.Since(began); took < 5*time.Second {
		t.Errorf("125 kB arrived in %v", took)
	}
}

func testPrivateRegistry(t *testing.T, c *Cluster) {
	_, err := c.Client.CoreV1().Secrets("default").Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "admitted"},
		Type:       corev1.SecretTypeDockerConfigJson,
		StringData: map[string]string{
			corev1.DockerConfigJsonKey: fmt.Sprintf(`{"auths": {%q: {"username": %q, "password": %q}}}`, PrivateRegistry, RegistryUser, RegistryPassword),
		},
	}, metav1.CreateOptions{})
	check(t, err)
	check(t, createPod(t.Context(), c, "admitted", PrivateRegistry+"/busybox:1"))
	awaitPod(t, c, "admitted", "Succeeded")
}

func testNode(t *testing.T, c *Cluster) {
	node, err := c.Client.CoreV1().Nodes().Get(t.Context(), "localhost", metav1.GetOptions{})
	check(t, err)
	if pods := node.Status.Allocatable.Pods().Value(); pods != 250 {
		t.Errorf("the node takes %d pods", pods)
	}
	anonymous, err := rest.HTTPClientFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{Insecure: true}})
	check(t, err)
	response, err := anonymous.Get("https://" + loopback(int(node.Status.DaemonEndpoints.KubeletEndpoint.Port)) + "/pods")
	check(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusUnauthorized {
		t.Errorf("the kubelet answers %s to anyone", response.Status)
	}
}

func TestAnExistingCluster(t *testing.T) {
	c := start(t, None)
	t.Setenv(kubeconfigVariable, c.Kubeconfig)
	t.Setenv(imageVariable, "example.test/busybox:1")
	t.Run("through the two variables", func(t *testing.T) {
		existing := start(t, Auto)
		if !existing.Existing || existing.Node != Real || existing.Image != "example.test/busybox:1" {
			t.Errorf("Existing %t, Node %q, Image %q", existing.Existing, existing.Node, existing.Image)
		}
		if existing.StopAPIServer() == nil || existing.Push(t.Context(), "a:1", Image{}) == nil {
			t.Error("an existing cluster offers an outage or a registry")
		}
		check(t, createPod(t.Context(), existing, "theirs", existing.Image))
	})
	awaitPod(t, c, "theirs", "Pending")
}

func testMemoryLimit(t *testing.T, c *Cluster) {
	pods := c.Client.CoreV1().Pods("default")
	_, err := pods.Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "hungry"}, Spec: corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever,
		Containers: []corev1.Container{{
			Name: "app", Image: c.Image, Command: []string{"sh", "-c", `echo running; sleep 2; food=x; while :; do food=$food$food; done`},
			Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("32Mi")}},
		}},
	}}, metav1.CreateOptions{})
	check(t, err)
	awaitOutput(t, c, "hungry", "running")
	awaitPod(t, c, "hungry", "Failed")
	pod, err := pods.Get(t.Context(), "hungry", metav1.GetOptions{})
	check(t, err)
	if exit := pod.Status.ContainerStatuses[0].State.Terminated; exit.Reason != "OOMKilled" {
		t.Errorf("the container ended with %v", exit)
	}
}
