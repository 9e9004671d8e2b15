package assess

import (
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

// isReplaced reports whether a pod has ended or been taken away, so that its controller makes another.
func isReplaced(pod *Pod) bool { return pod.Ended || pod.Cause != nil && pod.Cause.Lost }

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
	if e.last == nil || created.After(e.last.Object.CreationTimestamp.Time) || created.Equal(e.last.Object.CreationTimestamp.Time) && pod.Name < e.last.Name {
		e.last, e.lastCause = pod, cause
	}
}

// explain adds the evictions to r. Too many fail it, even if the replacements are ready just now.
func (e *evictions) explain(r *Result, s *State) {
	if e.last == nil {
		return
	}
	cause := diagnose.RepeatedLoss(e.lastCause, int32(len(e.pods)), s.Policy)
	problem := diagnose.Weigh(cause, s.Now, s.Policy.Graces(), diagnose.Memory{})
	r.blame(problem, e.last)
	r.Met = r.Met && !problem.Fatal
}
