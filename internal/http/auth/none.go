package auth

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// Anonymous is the name of every caller under None.
const Anonymous = "anonymous"

// None lets anyone who can connect do anything, except for a web page: a browser
// would connect on behalf of any site that its user has open.
type None struct {
	// AnyHost is for a server that is not on loopback, whose names podsvc cannot know.
	AnyHost bool
}

// Authenticate refuses what a page of another origin may have sent.
func (n None) Authenticate(r *http.Request) (Caller, error) {
	// A site that points its own name at 127.0.0.1 counts as the same origin. Only Host gives it away.
	if !n.AnyHost && !IsLoopback(r.Host) {
		return Caller{}, fmt.Errorf("%w: with --auth none, the Host header must be localhost or a loopback address", ErrForbidden)
	}
	// The standard check passes every GET, which here reads logs and holds connections.
	asPost := &http.Request{Method: http.MethodPost, Host: r.Host, URL: r.URL, Header: r.Header}
	if new(http.CrossOriginProtection).Check(asPost) != nil {
		return Caller{}, fmt.Errorf("%w: with --auth none, a page of another origin may not call podsvc", ErrForbidden)
	}
	return Caller{Name: Anonymous}, nil
}

// Allows allows everything.
func (None) Allows(context.Context, Caller, string, string) (bool, error) { return true, nil }

// IsLoopback reports whether a host, with or without a port, can only be this machine.
func IsLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
