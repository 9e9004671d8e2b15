//go:build ship

package ship

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// release is one test's installation of the chart, with one app. All are called
// podsvc and share a cluster, so names that collide fail the tests.
type release struct {
	*cluster.Cluster
	t                     *testing.T
	namespace, state, app string
}

// newRelease makes the app's namespace, and installs nothing yet.
func newRelease(t *testing.T) *release {
	t.Helper()
	r := &release{Cluster: realNode(t), t: t, namespace: rig.Name("paas"), app: rig.Name("app")}
	r.state = r.namespace + "-podsvc-state"
	r.createNamespace(r.app, nil)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("podsvc's logs:\n%s", r.logs())
		}
	})
	return r
}

func (r *release) createNamespace(name string, labels map[string]string) {
	r.t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
	rig.Must(r.Client.CoreV1().Namespaces().Create(r.t.Context(), namespace, metav1.CreateOptions{}))(r.t)
}

// restricted makes the release's namespace, under Pod Security's strictest level.
func (r *release) restricted() *release {
	r.t.Helper()
	r.createNamespace(r.namespace, map[string]string{"pod-security.kubernetes.io/enforce": "restricted"})
	return r
}

func (r *release) helm(args ...string) string {
	r.t.Helper()
	return rig.Must(helm(r.t, r.Kubeconfig, append(args, "--namespace", r.namespace)...))(r.t)
}

// install returns the chart's notes, once the replicas are ready. They request
// little, so that all releases fit on a small node.
func (r *release) install(args ...string) string {
	r.t.Helper()
	return r.installChart(chart, args...)
}

func (r *release) installChart(chart string, args ...string) string {
	r.t.Helper()
	notes := r.helm(append([]string{
		"install", "podsvc", chart, "--set", "image.repository=" + cluster.Registry + "/podsvc", "--set", "image.tag=1",
		"--set", "resources.requests.cpu=10m,resources.requests.memory=32Mi",
	}, args...)...)
	r.awaitRollout()
	return notes
}

// upgrade returns once the replicas that it replaces are gone.
func (r *release) upgrade(args ...string) {
	r.t.Helper()
	r.helm(append([]string{"upgrade", "podsvc", chart, "--reset-then-reuse-values"}, args...)...)
	r.awaitRollout()
}

func (r *release) awaitRollout() {
	r.t.Helper()
	rig.Eventually(r.t, "podsvc is rolled out", func() bool {
		d := rig.Must(r.Client.AppsV1().Deployments(r.namespace).Get(r.t.Context(), "podsvc", metav1.GetOptions{}))(r.t)
		want, s := *d.Spec.Replicas, d.Status
		return s.ObservedGeneration == d.Generation && s.UpdatedReplicas == want && s.Replicas == want &&
			s.AvailableReplicas == want && len(r.pods()) == int(want)
	})
}

// test runs helm test against a pod, since the node has neither DNS nor kube-proxy.
func (r *release) test(image, scheme string, port int) (string, error) {
	r.t.Helper()
	r.upgrade("--set", fmt.Sprintf("test.image=%s,test.url=%s://%s:%d", image, scheme, r.pods()[0].Status.PodIP, port))
	return helm(r.t, r.Kubeconfig, "test", "podsvc", "--logs", "--namespace", r.namespace)
}

// pods returns the replicas. Like logs, it works after the test's context has ended.
func (r *release) pods() []corev1.Pod {
	r.t.Helper()
	replicas := metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=podsvc"}
	return rig.Must(r.Client.CoreV1().Pods(r.namespace).List(context.Background(), replicas))(r.t).Items
}

func (r *release) logs() string {
	var all strings.Builder
	for _, pod := range r.pods() {
		// A replica that is starting or has just gone has no log.
		if log, err := r.Client.CoreV1().Pods(r.namespace).GetLogs(pod.Name, &corev1.PodLogOptions{}).DoRaw(context.Background()); err == nil {
			all.Write(log)
		}
	}
	return all.String()
}

// forward returns a local address that leads through the Service to one replica.
func (r *release) forward() string {
	r.t.Helper()
	cmd := exec.CommandContext(context.Background(), rig.Must(cluster.Tool(r.t.Context(), "kubectl"))(r.t),
		"--kubeconfig", r.Kubeconfig, "--cache-dir", r.t.TempDir(), "--namespace", r.namespace,
		"port-forward", "--address", "127.0.0.1", "service/podsvc", ":8080")
	process := rig.Must(r.Run(rig.Name("port-forward"), cmd))(r.t)
	r.t.Cleanup(func() { process.Kill() })
	var match []string
	rig.Eventually(r.t, "kubectl forwards a port", func() bool {
		if err := process.Err(); err != nil {
			r.t.Fatal(err)
		}
		match = regexp.MustCompile(`Forwarding from (\S+) `).FindStringSubmatch(string(rig.Must(os.ReadFile(process.LogFile()))(r.t)))
		return match != nil
	})
	return match[1]
}

// controllerToken makes a service account with the manual's role in the app's namespace.
func (r *release) controllerToken() string {
	r.t.Helper()
	t, ctx := r.t, r.t.Context()
	blocks := strings.Split(string(rig.Must(os.ReadFile("../../docs/operating.md"))(t)), "```")
	i := slices.IndexFunc(blocks, func(block string) bool { return strings.Contains(block, "kind: ClusterRole") })
	var role rbacv1.ClusterRole
	if i < 0 || yaml.UnmarshalStrict([]byte(strings.TrimPrefix(blocks[i], "yaml")), &role) != nil {
		t.Fatal("the manual has no valid ClusterRole")
	}
	role.Name = rig.Name(role.Name)
	rig.Must(r.Client.RbacV1().ClusterRoles().Create(ctx, &role, metav1.CreateOptions{}))(t)

	meta, accounts := metav1.ObjectMeta{Name: "controller"}, r.Client.CoreV1().ServiceAccounts(r.namespace)
	rig.Must(accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: meta}, metav1.CreateOptions{}))(t)
	rig.Must(r.Client.RbacV1().RoleBindings(r.app).Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Name: meta.Name, Namespace: r.namespace}},
	}, metav1.CreateOptions{}))(t)
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{Audiences: []string{"podsvc"}}}
	return rig.Must(accounts.CreateToken(ctx, meta.Name, request, metav1.CreateOptions{}))(t).Status.Token
}

// connect returns the app, as served by one of the present replicas.
func (r *release) connect(token string) *rig.App {
	r.t.Helper()
	return r.appAt("https://"+r.forward(), trusting(r.ca(), ""), client.WithToken(token))
}

// ca returns the CA that the chart has published.
func (r *release) ca() string {
	r.t.Helper()
	return rig.Must(r.Client.CoreV1().ConfigMaps(r.namespace).Get(r.t.Context(), "podsvc-ca", metav1.GetOptions{}))(r.t).Data["ca.crt"]
}

// trusting checks podsvc's certificate against a CA, for a name or else the URL's host.
func trusting(ca, name string) client.ClientOption {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(ca))
	return client.WithHTTPClient(&http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: name}}})
}

func (r *release) appAt(url string, options ...client.ClientOption) *rig.App {
	r.t.Helper()
	podsvc := &rig.Podsvc{URL: url, Client: rig.Must(client.NewClientWithResponses(url, options...))(r.t)}
	return &rig.App{Podsvc: podsvc, Name: r.app, Kube: r.Client, Image: r.Image, T: r.t}
}

// records returns the job records and outputs.
func (r *release) records() []corev1.Secret {
	r.t.Helper()
	return rig.Must(r.Client.CoreV1().Secrets(r.state).List(r.t.Context(), metav1.ListOptions{}))(r.t).Items
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}
