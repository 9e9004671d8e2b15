package assess

import (
	"cmp"
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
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
	// firstAsked is when pods were first found missing, and latest is the newest refusal that an event has shown.
	firstAsked time.Time
	latest     judge.Event
	// roomMadeAt is when room was last on its way, and wokenAt when the ReplicaSet was last asked to try again.
	roomMadeAt, wokenAt time.Time
}

// explainOwn adds to r why the pods of a Deployment that the job has written are refused, if they
// are. rs is its current ReplicaSet, or nil if it has none yet. Once room has been made in a
// quota, it asks for that ReplicaSet to be woken, so that a refusal which stays is a new one.
func (f *refusals) explainOwn(r *Result, s *State, d *snapshot.Deployment, rs *snapshot.ReplicaSet) {
	problem := f.weigh(r, s, d, rs)
	since := latestOf(f.roomMadeAt, s.Objects.Recovered)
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
func (f *refusals) explainOthers(r *Result, s *State, d *snapshot.Deployment, rs *snapshot.ReplicaSet) {
	problem := f.weigh(r, s, d, rs)
	since := latestOf(s.Policy.Began, f.roomMadeAt, s.Objects.Recovered)
	problem.Fatal = problem.Fatal && !f.latest.Time.Before(since.Truncate(time.Second))
	r.blame(problem, nil)
}

// explainAtOneLook is explainOwn for a Deployment that no job is watching. current are its current pods.
func explainAtOneLook(r *Result, s *State, d *snapshot.Deployment, rs *snapshot.ReplicaSet, current []*Pod) {
	var f refusals
	cause, refused := f.find(s, d, rs)
	if refused == nil || r.Fatal {
		return
	}
	read, known := s.Events[refused.UID]
	if !known {
		r.WantsEventsOf = refused
	}
	since := f.latest.Time
	if rs != nil {
		since = rs.FailingSince
	} else if f.latest.Count > 1 {
		since = time.Time{} // An event does not say when it first happened.
	}
	// In a rollout, each new pod that is ready makes room for the next, once an old one has stopped.
	for _, pod := range current {
		if d.HasOlderPods && pod.Ready {
			since = latestOf(since, readyAt(pod.Object).Add(diagnose.GracePeriod(&pod.Object.Spec)))
		}
	}
	policy := s.Policy
	policy.MakingRoom = cause != nil && cause.NoRoom && s.makingRoom()
	if diagnose.WeighSince(cause, since, s.Now, policy).Fatal {
		cause.Events = read.Events
		r.keepProblem(cause, nil)
	}
}

// find returns the present refusal, and the object whose events may tell of one. A ReplicaSet's condition keeps the
// first message for as long as it fails, and a Deployment that cannot make its ReplicaSet has none, so both take events.
func (f *refusals) find(s *State, d *snapshot.Deployment, rs *snapshot.ReplicaSet) (cause *judge.Failure, refused *snapshot.Meta) {
	switch {
	case rs == nil:
		refused = &d.Meta
		if cause = refusalOf(f.newest(s, refused, "ReplicaSetCreateError", s.Policy.Began)); cause != nil {
			cause.NoRoom = false // Pods that go make no room for a ReplicaSet.
		}
	case rs.Failure != "":
		refused = &rs.Meta
		cause = refusalOf(cmp.Or(f.newest(s, refused, "FailedCreate", rs.FailingSince), rs.Failure))
	}
	return cause, refused
}

// weigh returns the present refusal, and asks for events when they are due.
func (f *refusals) weigh(r *Result, s *State, d *snapshot.Deployment, rs *snapshot.ReplicaSet) diagnose.Problem {
	if f.firstAsked.IsZero() {
		f.firstAsked = s.Now
	}
	cause, refused := f.find(s, d, rs)
	policy := s.Policy
	policy.MakingRoom = cause != nil && cause.NoRoom && s.makingRoom()
	problem := diagnose.Weigh(cause, s.Now, policy.Graces(), f.memory)
	if f.memory = problem.Memory; problem.WaitsForRoom {
		f.roomMadeAt = s.Now
	}
	r.lookAgainAt(problem.LookAgain)
	if refused == nil {
		return problem
	}

	read := s.Events[refused.UID]
	if cause != nil {
		cause.Events = read.Events
	}
	if next := f.nextRead(read); !s.Now.Before(next) || problem.Fatal && s.Now.Sub(read.ReadAt) > freshEvents {
		r.WantsEventsOf = refused
	} else {
		r.lookAgainAt(next)
	}
	return problem
}

// newest returns the message of an object's latest event of this reason since a time, or "".
func (f *refusals) newest(s *State, of *snapshot.Meta, reason string, since time.Time) string {
	for _, event := range s.Events[of.UID].Events {
		if event.Reason == reason {
			f.latest = event
		}
	}
	if f.latest.Reason != reason || f.latest.Time.Before(since.Truncate(time.Second)) {
		return ""
	}
	return f.latest.Message
}

func (f *refusals) nextRead(last LiveEvents) time.Time {
	if last.ReadAt.IsZero() {
		return f.firstAsked.Add(firstEventsRead)
	}
	return last.ReadAt.Add(min(last.ReadAt.Sub(f.firstAsked)+firstEventsRead, maxEventsInterval))
}

// refusalOf returns the cause for what the API server has told a controller, or nil for "".
func refusalOf(message string) *judge.Failure {
	if cause := diagnose.Refusal(message); cause != nil || message == "" {
		return cause
	}
	cause := diagnose.ServerError(message)
	if diagnose.IsOutage(message) {
		cause.Reason, cause.Fails = judge.TimedOut, judge.AtDeadline
		cause.Hint = "The API server was too busy to create the pods. Try again."
	}
	return cause
}

func latestOf(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
