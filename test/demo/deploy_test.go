package main

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/client"
)

func TestAFailedDeployShowsItsLogOnceAndIsAnError(t *testing.T) {
	answers := map[string]string{
		"/v1/namespaces/shop/releases": `{"id": "j"}`,
		"/v1/jobs/j/logs":              `{"items": [{"seq": 1, "message": "waiting"}], "next": 1}`,
		"/v1/jobs/j/logs?after=1":      `{"items": [{"seq": 2, "message": "gave up"}], "next": 2, "done": true}`,
		"/v1/jobs/j":                   `{"status": "failed", "error": {"reason": "TimedOut"}}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.Method == http.MethodPost {
			w.WriteHeader(http.StatusAccepted)
		}
		if r.URL.Query().Get("after") == "1" {
			r.URL.Path += "?after=1"
		}
		fmt.Fprint(w, answers[r.URL.Path])
	}))
	defer server.Close()
	api, err := client.NewClientWithResponses(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err = deploy(t.Context(), &out, api, release("busybox", "v1", true))
	if err == nil || !strings.Contains(err.Error(), "TimedOut") {
		t.Errorf("error = %v", err)
	}
	if got := out.String(); strings.Count(got, "waiting") != 1 || !strings.HasSuffix(got, "gave up\n") {
		t.Errorf("printed:\n%s", got)
	}
}

func TestATakenAddressIsRefusedBeforeAnythingStarts(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	var out strings.Builder
	if err := run(t.Context(), &out, taken.Addr().String()); err == nil || !strings.Contains(err.Error(), "LISTEN=") || out.Len() > 0 {
		t.Errorf("error %v, after printing %q", err, out.String())
	}
}
