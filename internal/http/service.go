package httpapi

import (
	"net/http"

	"github.com/podsvc/podsvc/api"
)

// requireSynced refuses a request while the caches are being filled.
func (s *server) requireSynced(*http.Request) error {
	if !s.Ready() {
		return refusal{http.StatusServiceUnavailable, "podsvc is starting; try again shortly. If this lasts, its log names the right or the connection that it lacks"}
	}
	return nil
}

// requireReady refuses a request that empty caches would answer wrongly.
func (s *server) requireReady(r *http.Request) error {
	if err := s.requireSynced(r); err != nil {
		return err
	}
	return s.Cluster.CheckAccess(namespaceOf(r))
}

// requireCurrent refuses to pass off old caches as the present.
func (s *server) requireCurrent() error {
	if s.CutOff != nil && s.CutOff() {
		return refusal{http.StatusServiceUnavailable, "this replica cannot reach the API server, so what it knows is out of date; try again shortly"}
	}
	return nil
}

// requireInService refuses unless a load balancer should send requests here.
func (s *server) requireInService(r *http.Request) error {
	select {
	case <-s.Stopping:
		return refusal{http.StatusServiceUnavailable, "podsvc is stopping"}
	default:
		return s.requireReady(r)
	}
}

// answerOK serves the probes, whose guards do all the checking.
func answerOK(w http.ResponseWriter, _ *http.Request) error {
	write(w, http.StatusOK, plainText, []byte("ok\n"))
	return nil
}

func (s *server) getMetrics(w http.ResponseWriter, r *http.Request) error {
	limitWrite(w)
	s.Metrics.Handler().ServeHTTP(w, r)
	return nil
}

func getOpenAPI(w http.ResponseWriter, _ *http.Request) error {
	write(w, http.StatusOK, "application/yaml", api.Document())
	return nil
}
