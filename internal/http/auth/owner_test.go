package auth

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestOwnerTakesItsTokenAloneAndNotFromAWebPage(t *testing.T) {
	for _, tt := range []struct {
		name, token, host, site string
		want                    error
	}{
		{"the owner", "secret", "127.0.0.1:8080", "", nil},
		{"podsvc's own page", "secret", "localhost:8080", "same-origin", nil},
		{"no token", "", "127.0.0.1:8080", "", ErrUnauthenticated},
		{"a part of it", "secre", "127.0.0.1:8080", "", ErrUnauthenticated},
		{"another site", "secret", "127.0.0.1:8080", "cross-site", ErrForbidden},
		{"a rebound name, which must not learn the file's path", "", "other.example:8080", "same-origin", ErrForbidden},
	} {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/v1/jobs", nil)
		r.Host, r.Header = tt.host, http.Header{"Authorization": {"Bearer " + tt.token}, "Sec-Fetch-Site": {tt.site}}
		caller, err := Owner{Token: "secret"}.Authenticate(r)
		if !errors.Is(err, tt.want) || (caller.Name == Anonymous) != (tt.want == nil) {
			t.Errorf("%s: got caller %q and error %v, want error %v", tt.name, caller.Name, err, tt.want)
		}
	}
}
