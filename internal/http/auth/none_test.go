package auth

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestNoneRefusesWebPages(t *testing.T) {
	for _, tt := range []struct {
		name, host, origin, site string
		anyHost                  bool
		want                     error
	}{
		{name: "curl", host: "127.0.0.1:8080"},
		{name: "by name", host: "LocalHost"},
		{name: "IPv6", host: "[::1]:8080"},
		{name: "the address bar", host: "localhost:8080", site: "none"},
		{name: "podsvc's own page", host: "localhost:8080", origin: "http://localhost:8080", site: "same-origin"},
		{name: "a Service's name", host: "podsvc.example", anyHost: true},
		{name: "another site", host: "localhost:8080", site: "cross-site", want: ErrForbidden},
		{name: "another port", host: "localhost:8080", origin: "http://localhost:3000", site: "same-site", want: ErrForbidden},
		{name: "Origin alone", host: "localhost:8080", origin: "https://other.example", want: ErrForbidden},
		{name: "a sandboxed frame", host: "localhost:8080", origin: "null", want: ErrForbidden},
		{name: "another site, off loopback", host: "podsvc.example", origin: "https://other.example", anyHost: true, want: ErrForbidden},
		{name: "a rebound name", host: "other.example:8080", site: "same-origin", want: ErrForbidden},
		{name: "a look-alike name", host: "localhost.other.example", want: ErrForbidden},
		{name: "a look-alike address", host: "127.0.0.1.other.example", want: ErrForbidden},
		{name: "every interface", host: "0.0.0.0:8080", want: ErrForbidden},
		{name: "no host", want: ErrForbidden},
	} {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			r := httptest.NewRequestWithContext(t.Context(), method, "/v1/jobs", nil)
			r.Host, r.Header = tt.host, http.Header{"Origin": {tt.origin}, "Sec-Fetch-Site": {tt.site}}
			caller, err := None{AnyHost: tt.anyHost}.Authenticate(r)
			if !errors.Is(err, tt.want) || (caller.Name == Anonymous) != (tt.want == nil) {
				t.Errorf("%s, %s: got caller %q and error %v, want error %v", tt.name, method, caller.Name, err, tt.want)
			}
		}
	}
}
