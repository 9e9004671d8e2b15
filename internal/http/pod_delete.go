package httpapi

import (
	"net/http"

	"github.com/podsvc/podsvc/internal/scheduler"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

// deletePod starts a job on the pod that has the name now. It reads the pod
// live, since the cache may still hold an earlier one.
func (s *server) deletePod(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	request := spec.Terminate{Namespace: namespaceOf(r), Pod: params.podName(), IgnoreStuck: params.flag("ignore_stuck")}
	hold := params.hold()
	if err := params.err(); err != nil {
		return err
	}
	pod, err := s.Scheduler.LivePod(r.Context(), request.Namespace, request.Pod)
	if err != nil {
		return err
	}
	request.UID = string(pod.UID)
	return s.start(w, r, scheduler.PlanTerminate(request), hold)
}
