//go:build clients

package clients

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/podsvc/podsvc/test/rig"
)

func TestHephyRepeatsOnlyWhatMayPass(t *testing.T) {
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
	answered := func(status int, retryAfter, body string) string {
		first.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", retryAfter)
			http.Error(w, body, status)
		})))
		_, exception := h.call("run", "run", "v2", "true", nil)
		return exception
	}

	const problem = `{"detail": "first"}`
	for _, status := range []int{408, 429, 500, 502, 503, 504} {
		contains(t, answered(status, "soon", problem), "repeated")
	}
	for _, status := range []int{307, 400, 401, 403, 404, 409, 413, 422, 501, 505, 507} {
		contains(t, answered(status, "1", problem), strconv.Itoa(status), "first")
	}
	contains(t, answered(503, "1", problem), "repeated")
	for _, tooLate := range []string{"3600", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		contains(t, answered(503, tooLate, problem), "gave up", "503 first")
	}
	// Hephy goes back only after a KubeException.
	contains(t, answered(200, "", "<html>"), "is not podsvc's")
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
