package remote

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/loopback"
	"github.com/podsvc/podsvc/test/clients/fake"
)

func newHome(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
}

func listen(t *testing.T, host string, port int) (net.Listener, int) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", net.JoinHostPort(host, fmt.Sprint(port)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener, listener.Addr().(*net.TCPAddr).Port
}

func issue(t *testing.T, listener net.Listener) *loopback.Listener {
	t.Helper()
	owned, err := loopback.IssueToken(listener)
	if err != nil {
		t.Error(err)
	}
	return owned
}

func serve(t *testing.T, listener net.Listener, handler http.HandlerFunc) {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	t.Cleanup(func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }()
}

// demanding answers only the holder of a token.
func demanding(token string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			fake.Problem(http.StatusUnauthorized)(w, r)
			return
		}
		fake.JSON("{}")(w, r)
	}
}

// stranger fails the test if it is sent a token.
func stranger(t *testing.T) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Errorf("a stranger at %s got a token", r.Host)
		}
		fake.Problem(http.StatusUnauthorized)(w, r)
	}
}

func at(t *testing.T, host string, port int, token string) *client.Retrier {
	t.Helper()
	return connect(t, Config{Address: net.JoinHostPort(host, fmt.Sprint(port)), Token: token})
}

func wantRefusal(t *testing.T, err error) {
	t.Helper()
	if refusal, ok := errors.AsType[*client.Problem](err); !ok || refusal.Status != http.StatusUnauthorized {
		t.Errorf("want 401, got %v", err)
	}
}

func TestTheOwnersTokenGoesToItsAddressAlone(t *testing.T) {
	for own, other := range map[string]string{"127.0.0.1": "::1", "::1": "127.0.0.1"} {
		newHome(t)
		listener, port := listen(t, own, 0)
		serve(t, listener, demanding(issue(t, listener).Token))
		samePort, _ := listen(t, other, port)
		serve(t, samePort, stranger(t))
		sameHost, otherPort := listen(t, own, 0)
		serve(t, sameHost, stranger(t))

		for _, host := range []string{own, "localhost"} {
			if err := getJob(t, at(t, host, port, "")); err != nil {
				t.Errorf("podsvc is at %s, and a call to %s gave %v", own, host, err)
			}
		}
		wantRefusal(t, getJob(t, at(t, other, port, "")))
		wantRefusal(t, getJob(t, at(t, own, otherPort, "")))
		wantRefusal(t, getJob(t, at(t, own, port, "a-token-that-was-passed")))
		if tokens := ownerTokens(&url.URL{Host: fmt.Sprint("localhost.example:", port)}); len(tokens) > 0 {
			t.Error("another name gets the token")
		}
	}
}

func TestAKilledPodsvcsFileDoesNotHideLocalhostsOtherAddress(t *testing.T) {
	newHome(t)
	killed, port := listen(t, "127.0.0.1", 0)
	issue(t, killed)
	_ = killed.Close()
	listener, _ := listen(t, "::1", port)
	serve(t, listener, demanding(issue(t, listener).Token))
	if err := getJob(t, at(t, "localhost", port, "")); err != nil {
		t.Error(err)
	}
}

func TestANewTokenIsNotSentOverAnOldConnection(t *testing.T) {
	newHome(t)
	before, port := listen(t, "127.0.0.1", 0)
	serve(t, before, stranger(t))
	s := at(t, "127.0.0.1", port, "")
	wantRefusal(t, getJob(t, s))
	_ = before.Close()

	listener, _ := listen(t, "127.0.0.1", port)
	serve(t, listener, demanding(issue(t, listener).Token))
	if err := getJob(t, s); err != nil {
		t.Error(err)
	}
}

func TestACallThatArrivesBeforeTheNewTokenIsRepeated(t *testing.T) {
	newHome(t)
	listener, port := listen(t, "127.0.0.1", 0)
	issue(t, listener)
	token := sync.OnceValue(func() string { return issue(t, listener).Token })
	serve(t, listener, func(w http.ResponseWriter, r *http.Request) { demanding(token())(w, r) })
	if err := getJob(t, at(t, "127.0.0.1", port, "")); err != nil {
		t.Error(err)
	}
}
