package httpapi

import (
	"net/http"
	"time"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler"
)

func (s *server) deploy(w http.ResponseWriter, r *http.Request) error {
	return startFromBody(s, w, r, s.Manifest.Allowed.ReadDeploy, scheduler.PlanDeploy)
}

func (s *server) release(w http.ResponseWriter, r *http.Request) error {
	return startFromBody(s, w, r, s.Manifest.Allowed.ReadRelease, scheduler.PlanRelease)
}

func (s *server) rollback(w http.ResponseWriter, r *http.Request) error {
	return startFromBody(s, w, r, spec.ReadRollback, scheduler.PlanRollback)
}

func (s *server) createPod(w http.ResponseWriter, r *http.Request) error {
	return startFromBody(s, w, r, s.Manifest.Allowed.ReadCreate, scheduler.PlanCreate)
}

func (s *server) scale(w http.ResponseWriter, r *http.Request) error {
	return startFromBody(s, w, r, spec.ReadScale, scheduler.PlanScale)
}

func (s *server) restart(w http.ResponseWriter, r *http.Request) error {
	return startFromBody(s, w, r, spec.ReadRestart, scheduler.PlanRestart)
}

func (s *server) run(w http.ResponseWriter, r *http.Request) error {
	return startFromBody(s, w, r, s.Manifest.Allowed.ReadRun, scheduler.PlanRun)
}

func (s *server) wait(w http.ResponseWriter, r *http.Request) error {
	return startFromBody(s, w, r, spec.ReadWait, scheduler.PlanWait)
}

func (s *server) terminate(w http.ResponseWriter, r *http.Request) error {
	return startFromBody(s, w, r, spec.ReadTerminate, scheduler.PlanTerminate)
}

// startFromBody parses the body with read, turns it into a job with plan, and submits that.
func startFromBody[T any](s *server, w http.ResponseWriter, r *http.Request,
	read func(namespace string, body []byte) (T, error), plan func(T) jobs.Submission,
) error {
	params := paramsOf(r)
	hold, key := params.hold(), params.idempotencyKey()
	request, err := readRequest(r, params, read)
	if err != nil {
		return err
	}
	release, err := s.takeSlot(namespaceOf(r), hold > 0)
	if err != nil {
		return err
	}
	defer release()
	job, err := s.submit(r, plan(request), key)
	if err != nil {
		return err
	}
	return s.writeAccepted(w, r, job, hold)
}

// writeAccepted answers 202. The audit line comes first, since the answer may be held for minutes.
func (s *server) writeAccepted(w http.ResponseWriter, r *http.Request, job *jobs.Record, hold time.Duration) error {
	traceOf(r).setJob(job)
	s.audit(r, http.StatusAccepted)
	w.Header().Set("Location", "/v1/jobs/"+job.ID)
	return s.writeJob(w, r, http.StatusAccepted, job, hold)
}
