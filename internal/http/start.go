package httpapi

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/http/auth"
	"github.com/podsvc/podsvc/internal/http/wire"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler"
	"github.com/podsvc/podsvc/internal/scheduler/rights"
)

// startFromBody returns the route that parses a POST's body with read, turns it into a job with plan, and submits that.
func startFromBody[T any](s *server, pattern string, read func(namespace string, body []byte) (T, error), plan func(T) jobs.Submission) route {
	var empty T
	return s.startFrom(pattern, plan(empty), func(r *http.Request, body []byte) (jobs.Submission, error) {
		request, err := read(namespaceOf(r), body)
		return plan(request), err
	})
}

// startFrom is startFromBody for a job whose submission takes more than its body.
func (s *server) startFrom(pattern string, minimal jobs.Submission, plan func(r *http.Request, body []byte) (jobs.Submission, error)) route {
	return s.startRoute(http.MethodPost, pattern, minimal, func(w http.ResponseWriter, r *http.Request) error {
		params := paramsOf(r)
		hold, key := params.hold(), params.idempotencyKey()
		sub, err := readRequest(r, params, func(_ string, body []byte) (jobs.Submission, error) {
			sub, err := plan(r, body)
			if err == nil {
				sub.Meta = spec.MetaOf(body)
			}
			return sub, err
		})
		if err != nil {
			return err
		}
		return s.accept(w, r, namespaceOf(r), hold, func() (*jobs.Record, error) { return s.submit(r, sub, key) })
	})
}

// startRoute returns a route that starts a job. Before the body is read, it checks the rights
// that even a minimal job of its kind takes. submit then checks those of the actual job.
func (s *server) startRoute(method, pattern string, minimal jobs.Submission, handle handler) route {
	return route{method, pattern, http.StatusAccepted, s.authorized(minimal.Rights...), s.requireReady, minimal.Kind, handle}
}

// accept starts or cancels a job with act, and answers 202. It does neither if there is no slot for an answer that is to be held.
func (s *server) accept(w http.ResponseWriter, r *http.Request, namespace string, hold time.Duration, act func() (*jobs.Record, error)) error {
	freeSlot, err := s.takeSlot(namespace, hold > 0)
	if err != nil {
		return err
	}
	defer freeSlot()
	job, err := act()
	if err != nil {
		return err
	}
	// The audit line comes first, since the answer may be held for minutes.
	traceOf(r).setJob(job)
	s.audit(r, http.StatusAccepted)
	w.Header().Set("Location", "/v1/jobs/"+job.ID)
	return s.writeJob(w, r, http.StatusAccepted, job, hold)
}

// submit stores a job that the caller has the rights for, or finds the one that an
// earlier request with the same idempotency key made. Every job starts here.
func (s *server) submit(r *http.Request, sub jobs.Submission, key string) (*jobs.Record, error) {
	t := traceOf(r)
	sub.CreatedBy, sub.IdempotencyKey = t.caller.Name, key
	t.attempt.target, t.attempt.version, t.attempt.image, t.attempt.meta = sub.Target, sub.Version, sub.Image, sub.Meta
	if err := s.require(r, sub.Namespace, sub.Rights); err != nil {
		return nil, err
	}
	if err := s.requireRightsToSupersede(r, sub); err != nil {
		return nil, err
	}
	if sub.Supersede {
		sub.MayNeed = rights.OfQueuedJobs()
	}
	var err error
	if sub.CallerRights, err = s.rightsAmong(r, sub.Namespace, sub.MayNeed); err != nil {
		return nil, err
	}
	job, replayed, err := s.Jobs.Submit(r.Context(), sub)
	if err == nil && replayed {
		return s.replay(r, job)
	}
	return job, err
}

// replay returns a job that an earlier request made, if the caller still has its rights.
func (s *server) replay(r *http.Request, job *jobs.Record) (*jobs.Record, error) {
	if err := s.require(r, job.Namespace, job.Rights); err != nil {
		return nil, err
	}
	traceOf(r).attempt.replayed = true
	return job, nil
}

// requireRightsToSupersede refuses a submission that would cancel a job which the caller
// could not cancel itself. Jobs that this replica has yet to hear of are left to the leader,
// which goes by the submission's CallerRights.
func (s *server) requireRightsToSupersede(r *http.Request, sub jobs.Submission) error {
	var needed []string
	for _, job := range s.Jobs.Superseded(sub) {
		needed = append(needed, scheduler.RightsToCancel(job, sub.CreatedBy)...)
	}
	if len(needed) == 0 {
		return nil
	}
	slices.Sort(needed)
	denial := s.require(r, sub.Namespace, slices.Compact(needed))
	if !errors.Is(denial, auth.ErrForbidden) {
		return denial
	}
	if sub.IdempotencyKey != "" {
		// A repeat of an earlier request starts no job and so cancels none. It needs no
		// rights over the jobs that are ahead now.
		if _, err := s.Jobs.Replay(r.Context(), sub.CreatedBy, sub.Namespace, sub.IdempotencyKey); !errors.Is(err, jobs.ErrNotFound) {
			return err
		}
	}
	return fmt.Errorf("%w, which it takes to cancel the jobs ahead; leave supersede out to queue behind them", denial)
}

func (s *server) render(w http.ResponseWriter, r *http.Request) error {
	workload, err := readRequest(r, paramsOf(r), s.Manifest.Allowed.ReadRender)
	if err != nil {
		return err
	}
	pod, deployment := s.Manifest.Render(workload)
	return writeJSON(w, http.StatusOK, wire.Manifests{Pod: *pod, Deployment: *deployment})
}
