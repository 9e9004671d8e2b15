package httpapi

import (
	"net/http"

	"github.com/podsvc/podsvc/api"
)

// requireReady refuses a request that empty caches would answer wrongly.
func (s *server) requireReady(*http.Request) error {
	if !s.Ready() {
		return refusal{http.StatusServiceUnavailable, "podsvc is starting or stopping; try again shortly"}
	}
	return nil
}

// answerOK serves the probes, whose guards do all the checking.
func answerOK(w http.ResponseWriter, _ *http.Request) error {
	write(w, http.StatusOK, plainText, []byte("ok\n"))
	return nil
}

func (s *server) getMetrics(w http.ResponseWriter, r *http.Request) error {
	s.Metrics.Handler().ServeHTTP(w, r)
	return nil
}

func getOpenAPI(w http.ResponseWriter, _ *http.Request) error {
	write(w, http.StatusOK, "application/yaml", api.Document())
	return nil
}
