package httpapi

import (
	"net/http"

	"github.com/podsvc/podsvc/internal/jobs"
)

func (s *server) getJob(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	hold := params.hold()
	if err := params.err(); err != nil {
		return err
	}
	job, err := s.jobOf(r)
	if err != nil {
		return err
	}
	return s.writeJob(w, r, http.StatusOK, job, hold)
}

// jobOf returns the job that r's path names. A job in a namespace that podsvc
// no longer serves is not found.
func (s *server) jobOf(r *http.Request) (*jobs.Record, error) {
	job, err := s.Jobs.Get(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	if !s.Namespaces.serves(job.Namespace) {
		return nil, jobs.ErrNotFound
	}
	traceOf(r).job = job.ID
	return job, nil
}
