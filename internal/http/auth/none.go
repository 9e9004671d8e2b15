package auth

import (
	"context"
	"crypto/subtle"
	"fmt"
	"net/http"

	"github.com/podsvc/podsvc/internal/loopback"
)

// Anonymous is the name of every caller under None and Owner.
const Anonymous = "anonymous"

// None lets anyone who can connect do anything, except for a web page: a browser
// would connect on behalf of any site that its user has open.
type None struct {
	// AnyHost accepts any Host header. It is for a server that does not listen on
	// loopback, since podsvc cannot know the names under which that is reached.
	AnyHost bool
}

// Authenticate refuses what a page of another origin may have sent.
func (n None) Authenticate(r *http.Request) (Caller, error) {
	// With DNS rebinding, a site points its own name at 127.0.0.1 and so counts as the
	// same origin. Only the Host header shows that.
	if !n.AnyHost && !loopback.Is(r.Host) {
		return Caller{}, fmt.Errorf("%w: the Host header must be localhost or a loopback address", ErrForbidden)
	}
	// The standard check lets every GET pass, but here a GET can read logs and hold a
	// connection open. So check every request as if it were a POST.
	asPost := &http.Request{Method: http.MethodPost, Host: r.Host, URL: r.URL, Header: r.Header}
	if new(http.CrossOriginProtection).Check(asPost) != nil {
		return Caller{}, fmt.Errorf("%w: a page of another origin may not call podsvc", ErrForbidden)
	}
	return Caller{Name: Anonymous}, nil
}

// Allows allows everything.
func (None) Allows(context.Context, Caller, string, string) (bool, error) { return true, nil }

// Owner is None for the holder of one token: the user who started podsvc on a loopback address.
// The caller's name is that of None too, so an idempotency key outlasts the token.
type Owner struct {
	None
	Token string
	// Help tells a caller who is refused where the token is, and how to send it.
	Help string
}

// Authenticate refuses what None does, and then any caller without the token.
func (o Owner) Authenticate(r *http.Request) (Caller, error) {
	caller, err := o.None.Authenticate(r)
	if err != nil {
		return Caller{}, err
	}
	sent, err := bearer(r)
	if err != nil || subtle.ConstantTimeCompare([]byte(sent), []byte(o.Token)) != 1 {
		return Caller{}, fmt.Errorf("%w: %s", ErrUnauthenticated, o.Help)
	}
	return caller, nil
}
