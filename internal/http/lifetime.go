package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/podsvc/podsvc/internal/http/auth"
)

const (
	// recheckInterval is how often the caller of a stream or a held answer is checked again.
	recheckInterval = 15 * time.Second
	// longestUnchecked is how long those go on while the checks give no answer. With the 10 s
	// for which a review is cached, they end within a minute of a revocation even then.
	longestUnchecked = 45 * time.Second
)

// errRevoked is the cause of a context whose caller has lost a right, or cannot be shown to have it still.
var errRevoked = errors.New("the caller's rights no longer hold")

// whileAllowed returns the context of a stream or a held answer. It ends with the request, when the caller
// loses its token or a right that the request has required, and with draining, which may be nil.
// The caller must cancel it. There may be thousands, so it keeps no goroutine between two checks.
func (s *server) whileAllowed(draining context.Context, r *http.Request) (context.Context, context.CancelFunc) {
	ctx, end := context.WithCancelCause(r.Context())
	required, allowedAt := traceOf(r).required, time.Now()
	var mu sync.Mutex // It guards next and allowedAt.
	var next *time.Timer
	mu.Lock()
	defer mu.Unlock()
	next = time.AfterFunc(recheckInterval, func() {
		began := time.Now()
		err := s.recheck(r.WithContext(ctx), required)
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			allowedAt = began
		} else if !errors.Is(err, auth.ErrUnavailable) || time.Since(allowedAt) >= longestUnchecked {
			end(fmt.Errorf("%w: %w", errRevoked, err))
		}
		if ctx.Err() == nil {
			next.Reset(recheckInterval - time.Since(began))
		}
	})
	forgetDraining := context.AfterFunc(cmp.Or(draining, context.Background()), func() { end(nil) })
	return ctx, func() {
		end(nil)
		forgetDraining()
		mu.Lock()
		defer mu.Unlock()
		next.Stop()
	}
}

// revocation returns why a context of whileAllowed has ended, if that was the caller's rights.
func revocation(ctx context.Context) error {
	if cause := context.Cause(ctx); errors.Is(cause, errRevoked) {
		return cause
	}
	return nil
}

// recheck leaves the request's trace alone, which belongs to the handler's goroutine.
func (s *server) recheck(r *http.Request, required []grant) error {
	caller, err := s.Auth.Authenticate(r)
	if err != nil {
		return err
	}
	for _, each := range required {
		allowed, err := s.Auth.Allows(r.Context(), caller, each.namespace, each.right)
		if err != nil {
			return err
		}
		if !allowed {
			return fmt.Errorf("%w: %s may no longer %s in namespace %s", auth.ErrForbidden, caller.Name, each.right, each.namespace)
		}
	}
	return nil
}
