package client

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/podsvc/podsvc/test/clients/fake"
)

func endOfOutput(offset, rest, size string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("offset") != offset {
			fake.Problem(http.StatusUnprocessableEntity)(w, r)
			return
		}
		w.Header().Set(sizeHeader, size)
		w.Header().Set(sumHeader, fmt.Sprintf("%x", sha256.Sum256([]byte("one two"))))
		plainText(rest)(w, r)
	}
}

func TestAnOutputIsWholeOnlyIfPodsvcSaysSo(t *testing.T) {
	for name, c := range map[string]struct {
		answers []http.Handler
		want    error
	}{
		"cut":                {[]http.Handler{cutAfter("one tw"), endOfOutput("6", "o", "7")}, nil},
		"cut behind a proxy": {[]http.Handler{plainText("one"), plainText(" tw"), endOfOutput("6", "o", "7")}, nil},
		"a part left out":    {[]http.Handler{endOfOutput("0", "one two", "2000000")}, errPartMissing},
		"a gap":              {[]http.Handler{plainText("one two"), endOfOutput("7", "", "unknown")}, errNotAllRead},
	} {
		synctest.Test(t, func(t *testing.T) {
			var got strings.Builder
			err := calling(c.answers...).FollowOutput(t.Context(), "j", &got)
			if !errors.Is(err, c.want) || got.String() != "one two" {
				t.Errorf("%s: got %q, %v", name, &got, err)
			}
		})
	}
}

func TestAnOutputOfTheRightSizeMayStillLackAPart(t *testing.T) {
	err := calling(plainText("one o"), endOfOutput("5", "wo", "7")).FollowOutput(t.Context(), "j", io.Discard)
	if !errors.Is(err, errPartMissing) {
		t.Errorf("got %v", err)
	}
}

func TestEachRequestForAStepsOutputNamesTheStep(t *testing.T) {
	// An older podsvc refuses the parameter, even if it is empty.
	for step, want := range map[string][]string{"": nil, "verify_command": {"verify_command"}} {
		answers := fake.InTurn(plainText("one"), endOfOutput("3", " two", "7"))
		err := calling(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if got := r.URL.Query()["step"]; !slices.Equal(got, want) {
				t.Errorf("for %q, the request names %q", step, got)
			}
			answers(w, r)
		})).FollowStepOutput(t.Context(), "j", step, io.Discard)
		if err != nil {
			t.Error(err)
		}
	}
}
