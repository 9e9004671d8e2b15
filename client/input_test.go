package client

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/podsvc/podsvc/test/clients/fake"
)

// sendInput uses a real connection, since it is the transport that holds a body back.
// It returns the input that a second attempt has brought, or "none".
func sendInput(t *testing.T, first http.Handler, input io.Reader) (again string, err error) {
	again = "none"
	server := httptest.NewServer(fake.InTurn(first, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		again = string(body)
	})))
	api, _ := NewClient(server.URL, WithHTTPClient(&http.Client{Transport: &http.Transport{ExpectContinueTimeout: time.Minute}}))
	err = (&Retrier{API: api, RetryFor: time.Minute}).SendInput(t.Context(), "j", input)
	server.Close()
	return again, err
}

func afterReading(answer http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		answer.ServeHTTP(w, r)
	}
}

func TestAnInputIsSentAgainOnlyIfNoByteHasGone(t *testing.T) {
	for name, c := range map[string]struct {
		first        http.Handler
		input, again string
		wantErr      string
	}{
		"refused at once":      {fake.Problem(503), "row", "row", ""},
		"empty":                {afterReading(fake.Answer{}), "", "", ""},
		"not wanted":           {fake.Problem(409), "row", "none", ""},
		"no longer wanted":     {afterReading(fake.Problem(409)), "row", "none", ""},
		"refused after a byte": {afterReading(fake.Problem(503)), "row", "none", "podsvc answered 503"},
		"a proxy has taken it": {afterReading(fake.Answer{Status: 502}), "row", "none", ErrInputUnconfirmed.Error()},
		"the answer is lost":   {afterReading(fake.Answer{}), "row", "none", ErrInputUnconfirmed.Error()},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			again, err := sendInput(t, c.first, strings.NewReader(c.input))
			if again != c.again || (err == nil) != (c.wantErr == "") || err != nil && !strings.HasPrefix(err.Error(), c.wantErr) {
				t.Errorf("the second attempt had %q: %v", again, err)
			}
		})
	}
}

func TestAnInputThatCannotBeReadFailsWithItsOwnError(t *testing.T) {
	broken := errors.New("the disk has failed")
	again, err := sendInput(t, afterReading(fake.Answer{}), io.MultiReader(strings.NewReader("row"), iotest.ErrReader(broken)))
	if again != "none" || !errors.Is(err, broken) || errors.Is(err, ErrInputUnconfirmed) {
		t.Errorf("the second attempt had %q: %v", again, err)
	}
}
