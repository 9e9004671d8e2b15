package kube

import (
	"net/http"
	"net/http/httptest"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
)

type warnings []string

func (w *warnings) HandleWarningHeader(_ int, _, text string) { *w = append(*w, text) }

func TestClientsShareNoLimiterAndRepeatNoWarning(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Warning", `299 - "hunter2 is a weak password"`)
		w.WriteHeader(http.StatusNotFound)
	}))
	defer server.Close()

	var heard warnings
	counted := 0
	base := &rest.Config{Host: server.URL, WarningHandler: &heard, RateLimiter: flowcontrol.NewFakeAlwaysRateLimiter()}
	clients, err := Connect(base, func(string, string) { counted++ })
	if err != nil {
		t.Fatal(err)
	}
	limiters := map[flowcontrol.RateLimiter]bool{}
	for _, client := range []kubernetes.Interface{clients.Apps, clients.Records, clients.Lease, clients.Reviews} {
		limiters[client.CoreV1().RESTClient().GetRateLimiter()] = true
		if _, err := client.CoreV1().Secrets("shop").Get(t.Context(), "env", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			t.Errorf("got %v", err)
		}
	}
	if len(limiters) != 4 || counted != 4 || len(heard) != 0 || base.WrapTransport != nil {
		t.Errorf("%d limiters, %d requests counted, warnings %q, and the caller's config is %v", len(limiters), counted, heard, base)
	}
}
