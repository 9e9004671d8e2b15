package httpapi

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler"
	"github.com/podsvc/podsvc/internal/status"
)

func (s *server) deletePod(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	request := spec.Terminate{Namespace: namespaceOf(r), Pod: params.podName(), IgnoreStuck: params.flag("ignore_stuck")}
	hold, key := params.hold(), params.idempotencyKey()
	if err := params.err(); err != nil {
		return err
	}
	return s.accept(w, r, request.Namespace, hold, func() (*jobs.Record, error) {
		job, err := s.submitDelete(r, request, key)
		if key != "" && (errors.Is(err, status.ErrNoPod) || errors.Is(err, jobs.ErrKeyReused)) {
			return s.replayDelete(r, request, key, err)
		}
		return job, err
	})
}

// submitDelete starts a job on the pod that has the name now. It reads the pod
// live, since the cache may still hold an earlier one.
func (s *server) submitDelete(r *http.Request, request spec.Terminate, key string) (*jobs.Record, error) {
	pod, err := s.Cluster.LivePod(r.Context(), request.Namespace, request.Pod)
	if err != nil {
		return nil, err
	}
	request.UID = string(pod.UID)
	return s.submit(r, scheduler.PlanTerminate(request), key)
}

// replayDelete returns the key's job if that removes a pod of the same name, and
// cause if the key is new. The job's own work takes the pod away or gives its
// name to another, so a repeat cannot be known by the pod's UID.
func (s *server) replayDelete(r *http.Request, request spec.Terminate, key string, cause error) (*jobs.Record, error) {
	job, err := s.Jobs.Replay(r.Context(), traceOf(r).caller.Name, request.Namespace, key)
	switch {
	case errors.Is(err, jobs.ErrNotFound):
		return nil, cause
	case err != nil:
		return nil, err
	case job.Kind != scheduler.KindTerminate || job.Lock != nil || job.Target != request.Pod:
		return nil, fmt.Errorf("%w, which became job %s", jobs.ErrKeyReused, job.ID)
	}
	return s.replay(r, job)
}
