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

// sendInput uses a real connection, whose transport reads the input as it likes.
// It returns the whole input that a second attempt has brought, or "none".
func sendInput(t *testing.T, first http.Handler, input io.Reader) (again string, err error) {
	again = "none"
	server := httptest.NewServer(fake.InTurn(first, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			again = string(body)
		}
	})))
	api, _ := NewClient(server.URL)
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

func TestAnInputIsSentAgainWholeOrNotAtAll(t *testing.T) {
	longest, proxy := strings.Repeat("x", maxResent), afterReading(fake.Answer{Status: 503})
	for name, c := range map[string]struct {
		first        http.Handler
		input, again string
		want         error
	}{
		"refused at once":      {fake.Problem(503), "row", "row", nil},
		"a proxy has taken it": {proxy, "row", "row", nil},
		"the answer is lost":   {afterReading(fake.Answer{}), "row", "row", nil},
		"empty":                {proxy, "", "", nil},
		"16 MiB":               {proxy, longest, longest, nil},
		"over 16 MiB":          {proxy, longest + "x", "none", ErrInputSpent},
		"not wanted":           {fake.Problem(409), "row", "none", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			again, err := sendInput(t, c.first, strings.NewReader(c.input))
			if again != c.again || !errors.Is(err, c.want) {
				t.Errorf("the second attempt had %.10q, of %d bytes: %v", again, len(again), err)
			}
		})
	}
}

func TestAnInputThatCannotBeReadFailsWithItsOwnError(t *testing.T) {
	broken := errors.New("the disk has failed")
	again, err := sendInput(t, afterReading(fake.Answer{}), io.MultiReader(strings.NewReader("row"), iotest.ErrReader(broken)))
	if again != "none" || !errors.Is(err, broken) {
		t.Errorf("the second attempt had %q: %v", again, err)
	}
}
