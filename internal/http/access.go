package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/podsvc/podsvc/internal/http/auth"
)

// Auth authenticates and authorizes callers. Package auth has the implementations.
type Auth interface {
	Authenticate(r *http.Request) (auth.Caller, error)
	// Allows reports whether the caller has a right, which is written
	// "verb resource[.group][/subresource]", in a namespace or, for "", in all.
	Allows(ctx context.Context, caller auth.Caller, namespace, right string) (bool, error)
}

// The rights that reading takes. Those that a job takes are in its jobs.Submission.
const (
	listPods   = "list pods"
	getPodLogs = "get pods/log"
	listEvents = "list events"
)

// grant is a right in a namespace.
type grant struct{ namespace, right string }

// allowAnyone is the rule of a route that needs no token.
func allowAnyone(*http.Request) error { return nil }

// authenticated is the rule of a route with no namespace in its path. It only identifies
// the caller; the handler must check the rights in the job's namespace, as jobOf does.
func (s *server) authenticated(r *http.Request) error {
	caller, err := s.Auth.Authenticate(r)
	if err == nil {
		traceOf(r).caller = caller
	}
	return err
}

// authorized is the rule of a route that needs rights in the namespace of its path.
func (s *server) authorized(rights ...string) guard {
	return func(r *http.Request) error {
		if err := s.authenticated(r); err != nil {
			return err
		}
		return s.requireInApp(r, namespaceOf(r), rights...)
	}
}

// requireInApp is require for a namespace that the caller has named. A caller
// without the rights does not even learn whether podsvc serves that namespace.
func (s *server) requireInApp(r *http.Request, namespace string, rights ...string) error {
	if err := checkNamespace(namespace); err != nil {
		return err
	}
	if err := s.require(r, namespace, rights); err != nil {
		return err
	}
	return s.Namespaces.require(namespace)
}

// require returns a denial that names all of the rights that the caller lacks.
// An empty list of rights is a programming error, so it denies everyone.
func (s *server) require(r *http.Request, namespace string, rights []string) error {
	if len(rights) == 0 {
		return fmt.Errorf("%w: podsvc does not know what rights it takes", auth.ErrForbidden)
	}
	held, err := s.rightsAmong(r, namespace, rights)
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(slices.Clone(rights), func(right string) bool { return slices.Contains(held, right) })
	if len(missing) > 0 {
		return fmt.Errorf("%w: %s may not %s in namespace %s",
			auth.ErrForbidden, traceOf(r).caller.Name, strings.Join(missing, " or "), namespace)
	}
	t := traceOf(r)
	for _, right := range rights {
		if own := (grant{namespace, right}); !slices.Contains(t.required, own) {
			t.required = append(t.required, own)
		}
	}
	return nil
}

// rightsAmong returns those of the rights that the caller has.
func (s *server) rightsAmong(r *http.Request, namespace string, rights []string) (held []string, err error) {
	for _, right := range rights {
		allowed, err := s.allows(r, namespace, right)
		if err != nil {
			return nil, err
		}
		if allowed {
			held = append(held, right)
		}
	}
	return held, nil
}

func (s *server) allows(r *http.Request, namespace, right string) (bool, error) {
	caller := traceOf(r).caller
	if caller.Name == "" {
		return false, errors.New("the route's rule did not authenticate the caller")
	}
	allowed, err := s.Auth.Allows(r.Context(), caller, namespace, right)
	return allowed && err == nil, err
}
