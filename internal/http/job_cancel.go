package httpapi

import "net/http"

func (s *server) cancelJob(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	hold := params.hold()
	if err := params.err(); err != nil {
		return err
	}
	job, err := s.jobOf(r)
	if err != nil {
		return err
	}
	if job, err = s.Jobs.Cancel(r.Context(), job.ID, anonymous); err != nil {
		return err
	}
	w.Header().Set("Location", "/v1/jobs/"+job.ID)
	return s.writeJob(w, r, http.StatusAccepted, job, hold)
}
