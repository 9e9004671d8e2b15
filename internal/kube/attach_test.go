package kube

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// node reads an attach's input to its end, sends status, and hangs up.
func node(status string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = httpstream.Handshake(r, w, []string{"v4.channel.k8s.io"})
		opened := make(chan httpstream.Stream, 2)
		connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
			go func() { <-replied; opened <- stream }()
			return nil
		})
		defer connection.Close()
		streams := map[string]httpstream.Stream{}
		for range 2 {
			stream := <-opened
			streams[stream.Headers().Get(corev1.StreamType)] = stream
		}
		_, _ = io.Copy(io.Discard, streams[corev1.StreamTypeStdin])
		if status != "" {
			_, _ = io.WriteString(streams[corev1.StreamTypeError], status)
		}
	}
}

func TestAnAttachSucceedsOnlyIfTheNodeSaysSo(t *testing.T) {
	for want, handler := range map[error]http.HandlerFunc{
		nil: node(`{"status": "Success"}`), errNoStatus: node(""), ErrNotAttached: http.NotFound,
		ErrContainerEnded: node(`{"status": "Failure", "message": "error attaching to container: failed to load task: no running task found"}`),
	} {
		server := httptest.NewServer(handler)
		clients, err := Connect(&rest.Config{Host: server.URL}, func(string, string) {})
		if err != nil {
			t.Fatal(err)
		}
		deposed := WithFence(t.Context(), func() error { return errors.New("not the leader") })
		err = clients.Callers.Attach(deposed, "shop", "run", "run", remotecommand.StreamOptions{Stdin: strings.NewReader("row\n")})
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		server.Close()
	}
}
