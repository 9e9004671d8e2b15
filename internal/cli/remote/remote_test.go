package remote

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/clients/fake"
)

func connect(t *testing.T, config Config) *client.Retrier {
	t.Helper()
	podsvc, err := Connect(config)
	if err != nil {
		t.Fatal(err)
	}
	podsvc.RetryFor = time.Minute
	return podsvc
}

func getJob(t *testing.T, podsvc *client.Retrier) error {
	_, err := client.Call[client.Job](t.Context(), podsvc, func(ctx context.Context) (*http.Response, error) {
		return podsvc.API.GetJob(ctx, "j", nil)
	})
	return err
}

func TestARedirectIsNotFollowed(t *testing.T) {
	server := httptest.NewServer(fake.InTurn(http.RedirectHandler("/elsewhere", http.StatusFound), fake.JSON("{}")))
	defer server.Close()
	if err := getJob(t, connect(t, Config{Address: server.URL})); !errors.As(err, new(*client.Unreachable)) {
		t.Errorf("got %v", err)
	}
}

func TestATokenFileIsReadForEachTry(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	_ = os.WriteFile(path, []byte("\uFEFFold\r\n"), 0o600)
	expect := func(token string, then http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if got := r.Header.Get("Authorization"); got != "Bearer "+token {
				t.Errorf("want %s, got %q", token, got)
			}
			_ = os.WriteFile(path, []byte("new"), 0o600)
			then(w, r)
		}
	}
	server := httptest.NewServer(fake.InTurn(expect("old", fake.Problem(503)), expect("new", fake.JSON("{}"))))
	defer server.Close()
	if err := getJob(t, connect(t, Config{Address: server.URL, TokenFile: path})); err != nil {
		t.Error(err)
	}
}

func TestAnAddressMustBeOneOfHTTP(t *testing.T) {
	if _, err := Connect(Config{Address: "ftp://127.0.0.1"}); err == nil || !strings.Contains(err.Error(), "--server must be an address") {
		t.Errorf("got %v", err)
	}
}

func TestABareAddressMeansTLSUnlessItIsThisMachine(t *testing.T) {
	for address, want := range map[string]string{
		"127.0.0.1:8080": "http://", "localhost:8080/podsvc": "http://", "[::1]:8080": "http://",
		"podsvc.example.com:8080": "https://", "192.0.2.7": "https://", "http://podsvc.example.com": "",
	} {
		if got := withScheme(address, ""); got != want+address {
			t.Errorf("%s stands for %s", address, got)
		}
	}
}
