package assess

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

// evictions counts the pods that a wait has lost through their own fault: for their use of disk or memory, or because a
// container ended that is not restarted. Each is replaced, so no single pod shows that it keeps happening. The zero value is ready to use.
type evictions struct {
	pods map[types.UID]bool
	// last is the newest of those pods, and lastCause what it was lost for.
	last      *Pod
	lastCause *judge.Failure
}

// count takes in a pod that is being replaced. One from before the wait is not held against it.
func (e *evictions) count(s *State, pod *Pod) {
	created := pod.Object.CreationTimestamp.Time
	cause := diagnose.OwnFault(pod.Object, pod.Cause)
	if cause == nil || created.Before(s.Policy.Began.Truncate(time.Second)) {
		return
	}
	if e.pods == nil {
		e.pods = map[types.UID]bool{}
	}
	e.pods[pod.UID] = true
	if e.last == nil || cmp.Or(e.last.Object.CreationTimestamp.Compare(created), cmp.Compare(pod.Name, e.last.Name)) < 0 {
		e.last, e.lastCause = pod, cause
	}
}

func (e *evictions) cause(s *State) *judge.Failure {
	return diagnose.RepeatedLoss(e.lastCause, int32(len(e.pods)), s.Policy)
}

// explain adds the evictions to r. Too many fail it, even if the replacements are ready just now.
func (e *evictions) explain(r *Result, s *State) {
	if e.last == nil {
		return
	}
	problem := diagnose.Weigh(e.cause(s), s.Now, s.Policy.Graces(), diagnose.Memory{})
	r.blame(problem, e.last)
	r.Met = r.Met && !problem.Fatal
}
