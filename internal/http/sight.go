package httpapi

import (
	"net/http"

	"github.com/podsvc/podsvc/internal/http/wire"
)

// sight says which namespaces a list may show to its caller: those in which it may list pods.
type sight struct {
	server  *server
	request *http.Request
	// tryEverywhere means that one review for the whole cluster comes first, which can save one for each namespace.
	tryEverywhere bool
	// err is that of a review which has failed. The list must then fail too, since a part of it would look complete.
	err error
}

func (s *server) sightOf(r *http.Request, tryEverywhere bool) *sight {
	return &sight{server: s, request: r, tryEverywhere: tryEverywhere}
}

// sees asks anew each time, so that a stream follows a change of rights. The answers come from a cache.
func (s *sight) sees(namespace string) (allowed bool) {
	if s.err != nil || !s.server.Namespaces.Serves(namespace) {
		return false
	}
	if s.tryEverywhere {
		allowed, s.err = s.server.allows(s.request, "", listPods)
	}
	if !allowed && s.err == nil {
		allowed, s.err = s.server.allows(s.request, namespace, listPods)
	}
	return allowed
}

// redactEvidence takes out of a failure, which may be nil, what the caller has no right to
// read from the cluster. After an error it is still safe to send: a part in doubt is left out.
func (s *server) redactEvidence(r *http.Request, namespace string, failure *wire.Failure) (err error) {
	lacks := func(right string) bool {
		var allowed bool
		if err == nil {
			allowed, err = s.allows(r, namespace, right)
		}
		return !allowed
	}
	if failure != nil && failure.LogTail != "" && lacks(getPodLogs) {
		failure.LogTail = ""
	}
	if failure != nil && len(failure.Events) > 0 && lacks(listEvents) {
		failure.Events = []wire.Event{}
	}
	return err
}
