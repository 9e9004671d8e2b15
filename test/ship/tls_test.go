//go:build ship

package ship

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// certificate returns the one that the chart has made.
func (r *release) certificate() string {
	r.t.Helper()
	return string(rig.Must(r.Client.CoreV1().Secrets(r.namespace).Get(r.t.Context(), "podsvc-generated-tls", metav1.GetOptions{}))(r.t).Data["tls.crt"])
}

// wantNames checks what a replica serves against the published CA.
func (r *release) wantNames(names ...string) {
	r.t.Helper()
	url := "https://" + r.forward()
	for _, name := range names {
		if _, err := r.appAt(url, trusting(r.ca(), name)).Client.GetReadinessWithResponse(r.t.Context()); err != nil {
			r.t.Errorf("as %s: %v", name, err)
		}
	}
}

func TestTheChartsCertificateIsTrustedAndKept(t *testing.T) {
	t.Parallel()
	r := newRelease(t).restricted()
	contains(t, r.install("--set", "replicaCount=1,shutdownDelaySeconds=0"), "ConfigMap podsvc-ca", "--cacert ca.crt", "https://127.0.0.1:8080/v1/jobs")
	ca, first, service := r.ca(), r.certificate(), "podsvc."+r.namespace
	r.wantNames("podsvc", service, service+".svc", service+".svc.cluster.local", "localhost", "127.0.0.1", "::1")
	for _, each := range rig.Must(cert.ParseCertsPEM([]byte(ca + first)))(t) {
		if each.NotAfter.Before(time.Now().AddDate(9, 0, 0)) {
			t.Errorf("%s expires on %s", each.Subject, each.NotAfter)
		}
	}
	r.upgrade("--set", "test.image="+r.curlImage())
	contains(t, r.helm("test", "podsvc", "--logs"), "Succeeded", "\nok\n")

	r.upgrade("--set", "tls.enabled=false")
	r.upgrade("--set", "tls.enabled=true,tls.extraNames={podsvc.example,10.0.0.7}")
	r.wantNames(service+".svc", "podsvc.example", "10.0.0.7")
	second := r.certificate()
	if r.upgrade(); r.ca() != ca || r.certificate() != second {
		t.Error("an upgrade has replaced the CA, or a certificate whose names were right")
	}

	// The manual's way to a new CA.
	if err := r.Client.CoreV1().Secrets(r.namespace).Delete(t.Context(), "podsvc-generated-tls", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	if r.upgrade("--set", "podLabels.restarted=yes"); r.ca() == ca {
		t.Error("the CA is still the old one")
	}
	r.wantNames(service + ".svc")
}

func TestARollbackToPlainHTTPKeepsTheCA(t *testing.T) {
	t.Parallel()
	r := newRelease(t).restricted()
	r.install("--set", "replicaCount=0,tls.enabled=false")
	r.upgrade("--set", "tls.enabled=true")
	ca := r.ca()
	r.helm("rollback", "podsvc", "1")
	if r.upgrade("--set", "tls.enabled=true"); r.ca() != ca {
		t.Error("the callers' copies of the CA are worthless now")
	}
}

func TestTheClusterMayAssignTheUser(t *testing.T) {
	t.Parallel()
	r := newRelease(t).restricted()
	const assigned = 1000680000
	err := r.Review(t.Context(), r.namespace, registrationv1.Create, "pods", func(object []byte) admissionv1.AdmissionResponse {
		var pod corev1.Pod
		if json.Unmarshal(object, &pod) != nil || pod.Spec.SecurityContext.RunAsUser != nil || pod.Spec.Containers[0].SecurityContext.RunAsUser != nil {
			return cluster.Denying(http.StatusForbidden)
		}
		return cluster.Adding("/spec/securityContext/runAsUser", assigned)
	})
	if err != nil {
		t.Fatal(err)
	}
	token := r.controllerToken()
	r.install()
	if user := r.pods()[0].Spec.SecurityContext.RunAsUser; user == nil || *user != assigned {
		t.Errorf("podsvc runs as %v", user)
	}
	app := r.connect(token)
	app.Succeed(app.Deploy(app.Web(rig.Serve)))
}

// The steps are those of CHANGELOG.md.
func TestAnUpgradeFromTheLastReleaseTurnsTLSOnInASecondStep(t *testing.T) {
	t.Parallel()
	c := realNode(t)
	binary, oldChart := (&rig.Rig{Cluster: c}).LastRelease(t), rig.LastReleaseSource(t)+"/deploy/helm"
	if err := pushPodsvc(t.Context(), c, "last", binary); err != nil {
		t.Fatal(err)
	}
	for _, reuse := range []string{"--reset-then-reuse-values", "--reuse-values"} {
		t.Run(reuse, func(t *testing.T) {
			t.Parallel()
			r := newRelease(t).restricted()
			token := r.controllerToken()
			plain := func() *rig.App { return r.appAt("http://"+r.forward(), client.WithToken(token)) }
			upgrade := func(values string) {
				r.helm("upgrade", "podsvc", chart, reuse, "--set", values)
				r.awaitRollout()
			}
			r.installChart(oldChart, "--set", "image.tag=last,shutdownDelaySeconds=0")
			app := plain()
			stalled := app.Until(app.Deploy(app.Stalled("v1")), "it is blocked", func(job client.Job) bool { return job.Progress.BlockedBy != nil })

			upgrade("image.tag=1,tls.enabled=false")
			if job := plain().Job(stalled); job.Status != client.JobStatusRunning {
				t.Fatalf("after the first step the job is %s", job.Status)
			}

			upgrade("tls.enabled=true")
			app = r.connect(token)
			rig.Eventually(t, "a new replica leads", func() bool {
				return rig.Must(app.Client.CancelJobWithResponse(t.Context(), stalled.ID, nil))(t).StatusCode() == http.StatusAccepted
			})
			app.Expect(stalled, "canceled")
			app.Succeed(app.Deploy(app.Web(rig.Serve)))
		})
	}
}
