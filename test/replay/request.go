package replay

import (
	"encoding/json"
	"fmt"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler"
)

// deletePod is the Kind of a request to delete one pod. Its body is a spec.Terminate.
const deletePod = "delete-pod"

// Request is a request for a job: its kind, and the body that the API would get.
type Request struct {
	Kind string          `json:"kind"`
	Body json.RawMessage `json:"body"`
	// Key is the idempotency key. It gives the job the same id in a replay as in the recording.
	Key string `json:"key"`
}

// DeletePod returns the request to delete one pod.
func DeletePod(name, uid string) Request {
	body, _ := json.Marshal(spec.Terminate{Pod: name, UID: uid})
	return Request{Kind: deletePod, Body: body}
}

func (r Request) submission(namespace string) (jobs.Submission, error) {
	switch r.Kind {
	case scheduler.KindDeploy:
		return plan(r, namespace, spec.AllowAll.ReadDeploy, scheduler.PlanDeploy)
	case scheduler.KindScale:
		return plan(r, namespace, spec.ReadScale, scheduler.PlanScale)
	case scheduler.KindRestart:
		return plan(r, namespace, spec.ReadRestart, scheduler.PlanRestart)
	case scheduler.KindTerminate:
		return plan(r, namespace, spec.ReadTerminate, scheduler.PlanTerminate)
	case scheduler.KindCreate:
		return plan(r, namespace, spec.AllowAll.ReadCreate, scheduler.PlanCreate)
	case scheduler.KindRun:
		return plan(r, namespace, spec.AllowAll.ReadRun, scheduler.PlanRun)
	case scheduler.KindWait:
		return plan(r, namespace, spec.ReadWait, scheduler.PlanWait)
	case scheduler.KindRelease:
		return plan(r, namespace, spec.AllowAll.ReadRelease, scheduler.PlanRelease)
	case scheduler.KindRollback:
		return plan(r, namespace, spec.ReadRollback, scheduler.PlanRollback)
	case scheduler.KindConfig:
		return plan(r, namespace, spec.ReadConfigChange, scheduler.PlanConfigChange)
	case deletePod:
		return plan(r, namespace, readDeletePod, scheduler.PlanTerminate)
	default:
		return jobs.Submission{}, fmt.Errorf("there is no job of kind %q", r.Kind)
	}
}

func plan[T any](r Request, namespace string, read func(string, []byte) (T, error), plan func(T) jobs.Submission) (jobs.Submission, error) {
	request, err := read(namespace, r.Body)
	submission := plan(request)
	submission.CreatedBy, submission.IdempotencyKey = caller, r.Key
	submission.CallerRights, submission.Meta = submission.MayNeed, spec.MetaOf(r.Body)
	return submission, err
}

func readDeletePod(namespace string, body []byte) (request spec.Terminate, err error) {
	err = json.Unmarshal(body, &request)
	request.Namespace = namespace
	return request, err
}

// Outcome returns a failed job's reason, and any other job's status.
func Outcome(job *jobs.Record) string {
	if job.Status == jobs.Failed {
		return job.Error.Reason
	}
	return string(job.Status)
}
