package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/podsvc/podsvc/client"
)

// serving returns a Server whose calls get the answers in turn, and then the last one.
func serving(t *testing.T, config Config, answers ...http.HandlerFunc) *Server {
	t.Parallel()
	var calls atomic.Int32
	podsvc := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answers[min(int(calls.Add(1)), len(answers))-1](w, r)
	}))
	t.Cleanup(podsvc.Close)
	config.Address, config.OnTrouble = strings.TrimPrefix(podsvc.URL, "http://"), func(string) {}
	s, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func answer(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func problem(status int) http.HandlerFunc {
	return answer(status, "application/problem+json", fmt.Sprintf(`{"status": %d}`, status))
}

func cutAfter(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer(http.StatusOK, "text/plain", text)(w, r)
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
}

func getJob(t *testing.T, s *Server) error {
	_, err := Call[client.Job](t.Context(), s, func(ctx context.Context) (*http.Response, error) { return s.API.GetJob(ctx, "j", nil) })
	return err
}

func TestWhatIsRepeatedAndWhatIsFinal(t *testing.T) {
	const works, refused, unreachable = "works", "refused", "unreachable"
	for name, c := range map[string]struct {
		first    http.HandlerFunc
		retryFor time.Duration
		want     string
	}{
		"podsvc is starting":     {problem(503), time.Minute, works},
		"a proxy has no backend": {answer(502, "text/html", "<h1>"), time.Minute, works},
		"the connection breaks":  {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, time.Minute, works},
		"podsvc stays away":      {problem(503), 0, unreachable},
		"podsvc stays full":      {problem(429), 0, refused},
		"podsvc lacks a right":   {problem(502), time.Minute, refused},
		"the caller lacks one":   {problem(403), time.Minute, refused},
		"another server":         {answer(200, "text/html", "<h1>"), time.Minute, unreachable},
		"a redirect":             {answer(302, "text/html", ""), time.Minute, unreachable},
	} {
		t.Run(name, func(t *testing.T) {
			err, got := getJob(t, serving(t, Config{RetryFor: c.retryFor}, c.first, answer(200, "application/json", "{}"))), works
			if _, is := errors.AsType[*Unreachable](err); is {
				got = unreachable
			} else if err != nil {
				got = refused
			}
			if got != c.want {
				t.Errorf("want %s, got %v", c.want, err)
			}
		})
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
	if err := getJob(t, serving(t, Config{TokenFile: path, RetryFor: time.Minute}, expect("old", problem(503)), expect("new", answer(200, "application/json", "{}")))); err != nil {
		t.Error(err)
	}
}

func TestALogRepeatsNoLineAndSplitsNone(t *testing.T) {
	const a, b, c = "web 2026-01-01T00:00:01Z a\n", "worker 2026-01-01T00:00:00Z b\n", "web 2026-01-01T00:00:02Z  c\n"
	s := serving(t, Config{RetryFor: time.Minute}, cutAfter(a+a+"wor"), answer(200, "text/plain", b+a+a+c+"[podsvc: a note]\n"))
	var got []string
	err := s.AppLog(t.Context(), "shop", client.GetAppLogParams{}, func(line LogLine) error {
		got = append(got, line.Text)
		return nil
	})
	if strings.Join(got, ",") != "a,a,b, c,[podsvc: a note]" || err != nil {
		t.Errorf("got %q, %v", got, err)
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
