package assess

import (
	"time"

	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
)

// firstEventsRead is how long a Deployment may lack its ReplicaSet before its events are read.
const firstEventsRead = 5 * time.Second

// refusals follows why a Deployment's pods cannot be created. The zero value is ready to use.
type refusals struct {
	memory diagnose.Memory
	// ignoreUntil is when a ReplicaSet's failure can no longer be one left from an earlier job.
	ignoreUntil time.Time
	// firstAsked is when pods were first found missing.
	firstAsked time.Time
}

// explainMissingPods adds to r why the API server refuses pods, if it does. rs is
// the Deployment's current ReplicaSet, or nil if it has none yet.
func (f *refusals) explainMissingPods(r *Result, s *State, d *snapshot.Deployment, rs *snapshot.ReplicaSet) {
	if f.firstAsked.IsZero() {
		f.firstAsked = s.Now
	}
	var message string
	switch {
	case s.Now.Before(f.ignoreUntil):
		r.lookAgainAt(f.ignoreUntil)
	case rs != nil:
		message = rs.Failure
	default:
		message = f.whyNoReplicaSet(r, s, d)
	}

	cause := diagnose.Refusal(message)
	if cause == nil && message != "" {
		r.Pending += "; " + message
	}
	policy := s.Policy
	policy.MakingRoom = cause != nil && cause.Fails.NeedsRoom() && s.makingRoom()
	problem := diagnose.Weigh(cause, s.Now, policy, f.memory)
	f.memory = problem.Memory
	r.blame(problem, nil)
	r.lookAgainAt(problem.LookAgain)
}

// whyNoReplicaSet returns the refusal of a Deployment's ReplicaSet, or "". Only its
// events tell that, so it asks for them to be read, at doubling intervals.
func (f *refusals) whyNoReplicaSet(r *Result, s *State, d *snapshot.Deployment) (message string) {
	read, nextRead := s.Events[d.UID], f.firstAsked.Add(firstEventsRead)
	if !read.ReadAt.IsZero() {
		nextRead = read.ReadAt.Add(read.ReadAt.Sub(f.firstAsked) + firstEventsRead)
	}
	if s.Now.Before(nextRead) {
		r.lookAgainAt(nextRead)
	} else {
		r.WantsEventsOf = &d.Meta
	}
	for _, event := range read.Events {
		if event.Reason == "ReplicaSetCreateError" && !event.Time.Before(s.Policy.Began.Truncate(time.Second)) {
			message = event.Message
		}
	}
	return message
}
