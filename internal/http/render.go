package httpapi

import (
	"net/http"

	"github.com/podsvc/podsvc/internal/http/wire"
)

func (s *server) render(w http.ResponseWriter, r *http.Request) error {
	workload, err := readRequest(r, paramsOf(r), s.Manifest.Allowed.ReadRender)
	if err != nil {
		return err
	}
	pod, deployment := s.Manifest.Render(workload)
	return writeJSON(w, http.StatusOK, wire.Manifests{Pod: *pod, Deployment: *deployment})
}
