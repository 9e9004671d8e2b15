//go:build ship

package ship

import (
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

func TestTLSAndTokensComeFromSecrets(t *testing.T) {
	t.Parallel()
	r := newRelease(t).restricted()
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string]map[string][]byte{
		"tls": {"tls.crt": certificate, "tls.key": key}, "callers": {"tokens": []byte("open-sesame\n")},
	} {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: data}
		rig.Must(r.Client.CoreV1().Secrets(r.namespace).Create(t.Context(), secret, metav1.CreateOptions{}))(t)
	}
	r.install("--set", "replicaCount=1,tls.secretName=tls,auth.mode=token,auth.tokenSecret=callers")

	url := "https://" + r.forward()
	for token, want := range map[string]int{"open-sesame": http.StatusOK, "wrong": http.StatusUnauthorized} {
		app := r.appAt(url, trusting(string(certificate), ""), client.WithToken(token))
		if got := rig.Must(app.Client.ListPodsWithResponse(t.Context(), r.app, nil))(t); got.StatusCode() != want {
			t.Errorf("token %s: want %d, got %d %s", token, want, got.StatusCode(), got.Body)
		}
	}
	contains(t, rig.Must(r.test(r.curlImage(), "https", 8080))(t), "Succeeded", "\nok\n")
}

// curlImage is busybox with this host's curl, since busybox's own TLS cannot talk to Go's.
// The node has no DNS, so that curl connects to the first replica whatever the URL's host.
func (r *release) curlImage() string {
	t := r.t
	t.Helper()
	curl := rig.Must(exec.LookPath("curl"))(t)
	files := map[string]cluster.File{
		"/curl":     {Data: rig.Must(os.ReadFile(curl))(t), Mode: 0o755},
		"/bin/curl": {Data: []byte("#!/bin/sh\nexec /curl --connect-to ::" + r.pods()[0].Status.PodIP + `: "$@"`), Mode: 0o755},
	}
	image := rig.Name("curl") + ":1"
	// ldd fails on a static curl, which needs no more.
	libraries, _ := exec.CommandContext(t.Context(), "ldd", curl).Output()
	for word := range strings.FieldsSeq(string(libraries)) {
		if strings.HasPrefix(word, "/") {
			files[word] = cluster.File{Data: rig.Must(os.ReadFile(word))(t), Mode: 0o755}
		}
	}
	if err := r.Push(t.Context(), image, cluster.Image{Busybox: true, Files: files}); err != nil {
		t.Fatal(err)
	}
	return cluster.Registry + "/" + image
}

func TestHelmTestPassesOnlyIfPodsvcAnswers(t *testing.T) {
	t.Parallel()
	r := newRelease(t).restricted()
	r.install("--set", "replicaCount=1,networkPolicy.enabled=true,tls.enabled=false")
	contains(t, rig.Must(r.test(r.Image, "http", 8080))(t), "Succeeded", "\nok\n")
	output, err := r.test(r.Image, "http", 8081)
	if err == nil {
		t.Fatal("helm test passed on a closed port")
	}
	contains(t, output, "Failed")
}

func TestAMissingRightIsNamed(t *testing.T) {
	t.Parallel()
	r := newRelease(t).restricted()
	token := r.controllerToken()
	r.install("--set", "replicaCount=0,namespaces={"+r.app+"}")
	r.revoke(r.app, "apps", "replicasets", "list")
	r.revoke(r.app, "apps", "pods", "watch")
	r.revoke(r.state, "state", "leases", "get")
	scale := rig.Must(r.Client.AppsV1().Deployments(r.namespace).GetScale(t.Context(), "podsvc", metav1.GetOptions{}))(t)
	scale.Spec.Replicas, scale.ResourceVersion = 1, ""
	rig.Must(r.Client.AppsV1().Deployments(r.namespace).UpdateScale(t.Context(), "podsvc", scale, metav1.UpdateOptions{}))(t)

	logged := func(words string) {
		rig.Eventually(t, "the log says "+words, func() bool { return strings.Contains(r.logs(), words) })
	}
	logged(`cannot list resource \"replicasets\"`)
	logged(`cannot watch resource \"pods\"`)
	r.edit(r.app, "apps", "replicasets", func(verbs []string) []string { return append(verbs, "list") })
	logged(`cannot get resource \"leases\"`)

	// The manual's cure.
	r.upgrade("--set", "replicaCount=1", "--force-conflicts")
	app := r.connect(token)
	w := app.Web(rig.Serve)
	r.revoke(r.app, "apps", "deployments", "create")
	app.Expect(app.Deploy(w), "Rejected", `cannot create resource \"deployments\"`)
	r.revoke(r.app, "apps", "secrets", "create")
	w.Envs = map[string]string{"MODE": "one"}
	app.Expect(app.Deploy(w), "Rejected", "right to create secrets")
}

func (r *release) revoke(namespace, role, resource, verb string) {
	r.t.Helper()
	r.edit(namespace, role, resource, func(verbs []string) []string {
		return slices.DeleteFunc(verbs, func(each string) bool { return each == verb })
	})
}

// edit changes the verbs that one of the chart's Roles has for a resource.
func (r *release) edit(namespace, role, resource string, change func([]string) []string) {
	r.t.Helper()
	roles := r.Client.RbacV1().Roles(namespace)
	live := rig.Must(roles.Get(r.t.Context(), "podsvc:"+r.namespace+":podsvc:"+role, metav1.GetOptions{}))(r.t)
	var rules []rbacv1.PolicyRule
	for _, rule := range live.Rules {
		if slices.Contains(rule.Resources, resource) {
			rule.Verbs = change(rule.Verbs)
		}
		rules = append(rules, rule)
	}
	live.Rules = rules
	rig.Must(roles.Update(r.t.Context(), live, metav1.UpdateOptions{}))(r.t)
}
