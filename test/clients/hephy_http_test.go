//go:build clients

package clients

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/podsvc/podsvc/test/clients/fake"
	"github.com/podsvc/podsvc/test/rig"
)

func TestHephyFollowsTheTableOfAnswers(t *testing.T) {
	app := realApp(t)
	var first atomic.Pointer[http.HandlerFunc]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			http.NotFound(w, r)
		} else if answer := first.Swap(nil); answer != nil {
			(*answer)(w, r)
		} else {
			http.Error(w, `{"detail": "repeated"}`, http.StatusTeapot)
		}
	}))
	defer server.Close()
	h := newHephy(app, "PODSVC_SERVER="+server.URL)
	after := func(answer http.Handler, retryAfter string) (exception string) {
		first.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Retry-After", retryAfter)
			answer.ServeHTTP(w, r)
		})))
		_, exception = h.call("run", "run", "v2", "true", nil)
		return exception
	}

	for _, answer := range fake.Answers(t) {
		want := fmt.Sprintf("refused the request (%d)", answer.Status)
		if answer.Repeat {
			want = "repeated"
		}
		contains(t, after(answer, "soon"), want)
	}
	contains(t, after(fake.Problem(503), "1"), "repeated")
	for _, tooLate := range []string{"3600", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		contains(t, after(fake.Problem(503), tooLate), "gave up", "503 podsvc says no")
	}
	// Hephy goes back only after a KubeException.
	contains(t, after(fake.Reply(200, "text/html", "<html>"), ""), "is not podsvc's")
}

func TestHephyTrustsOnlyTheCAOfItsFile(t *testing.T) {
	app := realApp(t)
	server := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(rig.Must(url.Parse(app.URL))(t)))
	defer server.Close()
	run := func(address, caFile string) ([]any, string) {
		// Were a refusal repeated, the test would time out.
		return newHephy(app, "PODSVC_SERVER="+address, "PODSVC_CA_FILE="+caFile, "RETRY_FOR=3600").call("run", "run", "v2", "exit 4", nil)
	}
	right := file(t, "ca.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	if result, exception := run(server.URL, right); exception != "" || result[0] != 4.0 {
		t.Errorf("got %v and %q", result, exception)
	}

	other, _, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	_, exception := run(server.URL, file(t, "other.crt", string(other)))
	contains(t, exception, "cannot trust podsvc", "PODSVC_CA_FILE")
	for _, caFile := range []string{right + "-absent", file(t, "empty.crt", "")} {
		_, exception = run(server.URL, caFile)
		contains(t, exception, "PODSVC_CA_FILE: cannot read", caFile)
	}
	_, exception = run("http://"+server.Listener.Addr().String(), right)
	contains(t, exception, "needs https")
}
