package httpapi

import (
	"net/http"

	"github.com/podsvc/podsvc/internal/http/wire"
)

func (s *server) listPodEvents(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	name := params.podName()
	if err := params.err(); err != nil {
		return err
	}
	events, err := s.Cluster.Events(r.Context(), namespaceOf(r), name)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, wire.EventList{Items: convertAll(events, wireEvent)})
}
