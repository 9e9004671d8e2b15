package remote

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

func endOfOutput(offset, rest, size string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("offset") != offset {
			problem(http.StatusUnprocessableEntity)(w, r)
			return
		}
		w.Header().Set(sizeHeader, size)
		w.Header().Set(sumHeader, fmt.Sprintf("%x", sha256.Sum256([]byte("one two"))))
		answer(http.StatusOK, "text/plain", rest)(w, r)
	}
}

func TestAnOutputIsWholeOnlyIfPodsvcSaysSo(t *testing.T) {
	seemsToEnd := func(text string) http.HandlerFunc { return answer(http.StatusOK, "text/plain", text) }
	for name, c := range map[string]struct {
		answers []http.HandlerFunc
		want    error
	}{
		"cut":                {[]http.HandlerFunc{cutAfter("one tw"), endOfOutput("6", "o", "7")}, nil},
		"cut behind a proxy": {[]http.HandlerFunc{seemsToEnd("one"), seemsToEnd(" tw"), endOfOutput("6", "o", "7")}, nil},
		"a part left out":    {[]http.HandlerFunc{endOfOutput("0", "one two", "2000000")}, errPartMissing},
		"a gap":              {[]http.HandlerFunc{seemsToEnd("one two"), endOfOutput("7", "", "unknown")}, errNotAllRead},
	} {
		t.Run(name, func(t *testing.T) {
			var got strings.Builder
			err := serving(t, Config{RetryFor: time.Minute}, c.answers...).Output(t.Context(), "j", &got)
			if !errors.Is(err, c.want) || got.String() != "one two" {
				t.Errorf("got %q, %v", &got, err)
			}
		})
	}
}

func TestAnOutputOfTheRightSizeMayStillLackAPart(t *testing.T) {
	s := serving(t, Config{}, answer(http.StatusOK, "text/plain", "one o"), endOfOutput("5", "wo", "7"))
	if err := s.Output(t.Context(), "j", io.Discard); !errors.Is(err, errPartMissing) {
		t.Errorf("got %v", err)
	}
}

func TestAnInputIsSentAgainWholeOrNotAtAll(t *testing.T) {
	for size, want := range map[int]error{maxResent: nil, maxResent + 1: ErrInputSpent} {
		t.Run("", func(t *testing.T) {
			unavailable := func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				problem(http.StatusServiceUnavailable)(w, r)
			}
			s := serving(t, Config{RetryFor: time.Minute}, unavailable, func(w http.ResponseWriter, r *http.Request) {
				if n, err := io.Copy(io.Discard, r.Body); err == nil && n != int64(size) {
					t.Errorf("%d bytes of %d came as the whole input", n, size)
				}
				w.WriteHeader(http.StatusNoContent)
			})
			if err := s.Input(t.Context(), "j", strings.NewReader(strings.Repeat("x", size))); !errors.Is(err, want) {
				t.Errorf("%d bytes: %v", size, err)
			}
		})
	}
}

func TestARunThatWantsNoInputIsNoError(t *testing.T) {
	if err := serving(t, Config{}, problem(http.StatusConflict)).Input(t.Context(), "j", strings.NewReader("row\n")); err != nil {
		t.Error(err)
	}
}
