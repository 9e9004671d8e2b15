package httpapi

import (
	"net/http"
	"time"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

// anonymous is who starts a job when callers are not authenticated.
const anonymous = "anonymous"

func (s *server) deploy(w http.ResponseWriter, r *http.Request) error {
	return startFromBody(s, w, r, spec.ReadDeploy, scheduler.PlanDeploy)
}

func (s *server) createPod(w http.ResponseWriter, r *http.Request) error {
	return startFromBody(s, w, r, spec.ReadCreate, scheduler.PlanCreate)
}

func (s *server) scale(w http.ResponseWriter, r *http.Request) error {
	return startFromBody(s, w, r, spec.ReadScale, scheduler.PlanScale)
}

func (s *server) restart(w http.ResponseWriter, r *http.Request) error {
	return startFromBody(s, w, r, spec.ReadRestart, scheduler.PlanRestart)
}

func (s *server) run(w http.ResponseWriter, r *http.Request) error {
	return startFromBody(s, w, r, spec.ReadRun, scheduler.PlanRun)
}

func (s *server) wait(w http.ResponseWriter, r *http.Request) error {
	return startFromBody(s, w, r, spec.ReadWait, scheduler.PlanWait)
}

func (s *server) terminate(w http.ResponseWriter, r *http.Request) error {
	return startFromBody(s, w, r, spec.ReadTerminate, scheduler.PlanTerminate)
}

// startFromBody starts the job that plan makes of the request that read finds.
func startFromBody[T any](s *server, w http.ResponseWriter, r *http.Request,
	read func(namespace string, body []byte) (T, error), plan func(T) jobs.Submission,
) error {
	params := paramsOf(r)
	hold, key := params.hold(), params.idempotencyKey()
	request, err := readRequest(r, params, read)
	if err != nil {
		return err
	}
	job, err := s.submit(r, plan(request), key)
	if err != nil {
		return err
	}
	return s.writeAccepted(w, r, job, hold)
}

// submit stores a job, or finds the one that key made. Every job starts here.
func (s *server) submit(r *http.Request, sub jobs.Submission, key string) (*jobs.Record, error) {
	sub.CreatedBy, sub.IdempotencyKey = anonymous, key
	job, _, err := s.Jobs.Submit(r.Context(), sub)
	return job, err
}

func (s *server) writeAccepted(w http.ResponseWriter, r *http.Request, job *jobs.Record, hold time.Duration) error {
	traceOf(r).job = job.ID
	w.Header().Set("Location", "/v1/jobs/"+job.ID)
	return s.writeJob(w, r, http.StatusAccepted, job, hold)
}
