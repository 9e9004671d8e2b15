package httpapi

import (
	"net/http"

	"github.com/podsvc/podsvc/internal/http/wire"
)

// visibility says which namespaces a list may show to its caller: those in which it may list pods.
type visibility struct {
	server  *server
	request *http.Request
	// tryEverywhere means that one review for the whole cluster comes first, which can save one for each namespace.
	tryEverywhere bool
	// err is that of a review which has failed. The list must then fail too, since a part of it would look complete.
	err error
}

// shows asks anew each time, so that a stream follows a change of rights. The answers come from a cache.
func (v *visibility) shows(namespace string) (allowed bool) {
	if v.err != nil || !v.server.Namespaces.Serves(namespace) {
		return false
	}
	if v.tryEverywhere {
		allowed, v.err = v.server.allows(v.request, "", listPods)
	}
	if !allowed && v.err == nil {
		allowed, v.err = v.server.allows(v.request, namespace, listPods)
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
