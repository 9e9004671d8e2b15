package auth

import (
	"errors"
	"net/http"
	"testing"
)

func withToken(token string) *http.Request {
	return &http.Request{Header: http.Header{"Authorization": {"Bearer " + token}}}
}

func wantError(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got error %v, want %v", what, got, want)
	}
}

func TestBearerTakesOneWellFormedHeader(t *testing.T) {
	for _, tt := range []struct {
		headers []string
		token   string
		err     error
	}{
		{[]string{"Bearer abc"}, "abc", nil},
		{[]string{" bearer \t abc "}, "abc", nil},
		{nil, "", ErrUnauthenticated},
		{[]string{"Bearer "}, "", ErrUnauthenticated},
		{[]string{"abc"}, "", ErrUnauthenticated},
		{[]string{"Basic abc"}, "", ErrUnauthenticated},
		{[]string{"Bearer abc def"}, "", ErrUnauthenticated},
		{[]string{"Bearer abc", "Bearer abc"}, "", ErrUnauthenticated},
	} {
		token, err := bearer(&http.Request{Header: http.Header{"Authorization": tt.headers}})
		if token != tt.token || !errors.Is(err, tt.err) {
			t.Errorf("%q: got %q, %v; want %q, %v", tt.headers, token, err, tt.token, tt.err)
		}
	}
}
