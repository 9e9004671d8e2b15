package auth

import (
	"crypto/subtle"
	"fmt"
	"net/http"
)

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
