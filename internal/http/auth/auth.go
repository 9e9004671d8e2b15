// Package auth says who a caller is and what it may do. Owner, Kubernetes,
// Tokens and None are the values of --auth. No error of theirs holds a token.
package auth

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// The errors of this package wrap one of these.
var (
	ErrUnauthenticated = errors.New("the caller is unknown")
	ErrForbidden       = errors.New("the request is refused")
	// ErrUnavailable means that no decision could be made. The text of an error that
	// wraps it is for the log, and not for the caller.
	ErrUnavailable = errors.New("podsvc cannot check callers just now")
)

// Caller is who sent a request. Only Kubernetes fills in more than the name.
type Caller struct {
	Name   string
	UID    string
	Groups []string
	Extra  map[string][]string
}

// Namespace returns that of a service account, and "" for any other caller.
func (c Caller) Namespace() string {
	account, ok := strings.CutPrefix(c.Name, "system:serviceaccount:")
	if !ok {
		return ""
	}
	namespace, _, _ := strings.Cut(account, ":")
	return namespace
}

// bearer returns the token of a request's one Authorization header.
func bearer(r *http.Request) (string, error) {
	if values := r.Header.Values("Authorization"); len(values) == 1 {
		if words := strings.Fields(values[0]); len(words) == 2 && strings.EqualFold(words[0], "Bearer") {
			return words[1], nil
		}
	}
	return "", fmt.Errorf(`%w: send one header "Authorization: Bearer <token>"`, ErrUnauthenticated)
}
