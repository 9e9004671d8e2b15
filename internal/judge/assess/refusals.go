package assess

import (
	"time"

	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/kinds"
)

const (
	// Events are read at doubling intervals from firstEventsRead up to maxEventsInterval,
	// and before a failure, unless they are no older than freshEvents.
	firstEventsRead   = 5 * time.Second
	maxEventsInterval = 30 * time.Second
	freshEvents       = time.Second

	// quotaLag is how long a quota may take to count a pod as gone.
	quotaLag = 2 * time.Second
	// retryTime is how long a ReplicaSet gets to try again once it has been woken.
	retryTime = 3 * time.Second
)

// refusals follows why a Deployment's pods cannot be created. The zero value is ready to use.
//
// A ReplicaSet that is refused tries again at doubling intervals, of up to 17 minutes, and
// nothing tells it when the reason has gone. So what it last reported may be long out of date.
type refusals struct {
	memory diagnose.Memory
	// firstAsked is when pods were first found missing, and lastSeen when an event last showed a refusal.
	firstAsked, lastSeen time.Time
	// roomMadeAt is when room was last on its way, and wokenAt when the ReplicaSet was last asked to try again.
	roomMadeAt, wokenAt time.Time
}

// explainOwn adds to r why the pods of a Deployment that the job has written are refused, if they
// are. Once room has been made in a quota, it asks for the ReplicaSet to be woken, so that a refusal which stays is a new one.
func (f *refusals) explainOwn(r *Result, s *State, w kinds.State) {
	problem := f.weigh(r, s, w)
	since := diagnose.Latest(f.roomMadeAt, s.Objects.OthersRoom.MadeAt, s.Objects.Recovered)
	if problem.Cause != nil && problem.Cause.NoRoom && !problem.WaitsForRoom && !since.IsZero() {
		next := since.Add(quotaLag)
		if f.wokenAt.After(since) {
			next = f.wokenAt.Add(max(f.wokenAt.Sub(since), quotaLag+retryTime))
		}
		hasAnswered := f.wokenAt.After(since) && !s.Now.Before(f.wokenAt.Add(retryTime))
		problem.Fatal = problem.Fatal && hasAnswered
		if !problem.Fatal && !s.Now.Before(next) {
			r.WantsReplicaSetWoken, f.wokenAt = true, s.Now
		}
		r.lookAgainAfter(s.Now, next, f.wokenAt.Add(retryTime))
	}
	r.blame(problem, nil)
}

// explainOthers is explainOwn for a Deployment that the job only watches, and so cannot wake.
// A refusal is fatal only once an event shows it anew: since the wait began, and since room was last made.
func (f *refusals) explainOthers(r *Result, s *State, w kinds.State) {
	problem := f.weigh(r, s, w)
	since := diagnose.Latest(s.Policy.Began, f.roomMadeAt, s.Objects.Recovered)
	problem.Fatal = problem.Fatal && !f.lastSeen.Before(since.Truncate(time.Second))
	r.blame(problem, nil)
}

// explainRefusal is explainOwn for one look, at a workload that no job is watching.
func explainRefusal(r *Result, s *State, w kinds.State) {
	if w.Refused == nil || r.Fatal {
		return
	}
	if _, read := s.Events[w.Refused.UID]; !read {
		r.WantsEventsOf = w.Refused
	}
	refusal, graces := s.refusalOf(w)
	if diagnose.WeighSince(refusal.Cause, refusal.Since, s.Now, graces).Fatal {
		r.keepProblem(refusal.Cause, nil)
	}
}

// refusalOf returns what a workload is refused, by the events that have been read so far, and the graces that hold for that.
func (s *State) refusalOf(w kinds.State) (refusal kinds.Refusal, graces diagnose.Graces) {
	if w.Refused != nil {
		refusal = w.Refusal(s.Events[w.Refused.UID].Events, s.Policy.Began)
	}
	graces = s.Policy.Graces()
	if cause := refusal.Cause; cause != nil {
		cause.Events, graces.MakingRoom = s.Events[w.Refused.UID].Events, cause.NoRoom && s.makingRoom()
	}
	return refusal, graces
}

// weigh returns the present refusal, and asks for events when they are due.
func (f *refusals) weigh(r *Result, s *State, w kinds.State) diagnose.Problem {
	if f.firstAsked.IsZero() {
		f.firstAsked = s.Now
	}
	refusal, graces := s.refusalOf(w)
	problem := diagnose.Weigh(refusal.Cause, s.Now, graces, f.memory)
	f.memory, f.lastSeen = problem.Memory, refusal.LastSeen
	if problem.WaitsForRoom {
		f.roomMadeAt = s.Now
	}
	r.lookAgainAt(problem.LookAgain)
	if w.Refused == nil {
		return problem
	}

	read := s.Events[w.Refused.UID]
	next := f.nextRead(read)
	if !s.Now.Before(next) || problem.Fatal && s.Now.Sub(read.ReadAt) > freshEvents {
		r.WantsEventsOf = w.Refused
	} else {
		r.lookAgainAt(next)
	}
	return problem
}

func (f *refusals) nextRead(last LiveEvents) time.Time {
	if last.ReadAt.IsZero() {
		return f.firstAsked.Add(firstEventsRead)
	}
	return last.ReadAt.Add(min(last.ReadAt.Sub(f.firstAsked)+firstEventsRead, maxEventsInterval))
}
