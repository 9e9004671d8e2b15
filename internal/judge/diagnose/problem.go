package diagnose

import (
	"time"

	"github.com/podsvc/podsvc/internal/judge"
)

// Problem is a cause, together with whether it has lasted long enough to fail a job.
type Problem struct {
	// Cause is nil if nothing is wrong.
	Cause *judge.Failure
	Fatal bool
	// WaitsForRoom means that the cause is a lack of room, and that other pods are making some.
	WaitsForRoom bool
	// LookAgain is when the problem may change by time alone; zero for never.
	LookAgain time.Time
	Memory    Memory
}

// Memory is what one look leaves for the next. It need not be stored: without
// it, each grace starts afresh.
type Memory struct {
	seen         bool
	earlierExits map[string]int32
	planned      map[string]plannedRestarts
	readySince   time.Time
	restarts     int32
	pullErrors   map[string]string
	denials      map[string]denials
	hookErrors   map[string]string
	// endedAt is when the app was first seen to have ended for good.
	endedAt time.Time
	// readinessLosses counts how often the container named unsteady, or another, stopped being ready while it ran.
	readinessLosses int
	unsteady        string

	outputRead             bool
	execErrorOf, execError string

	// grace is the one that is running, and since says from when.
	grace judge.FailTime
	since time.Time
}

// Graces say how long causes may last.
type Graces struct {
	judge.Grace
	// From restarts every grace that began before it, as after an outage.
	From time.Time
	// MakingRoom holds back the graces of causes that end when other pods go.
	MakingRoom bool
}

// Graces returns those that hold under the policy.
func (p *Policy) Graces() Graces { return Graces{p.Grace, p.GracesFrom, p.MakingRoom} }

// roomLookAgain is how often a cause that waits for room asks whether room is still being made.
const roomLookAgain = time.Second

// Weigh decides whether a cause, which may be nil, has lasted long enough to be fatal.
func Weigh(cause *judge.Failure, now time.Time, graces Graces, memory Memory) Problem {
	problem := Problem{Cause: cause, Memory: memory}
	m := &problem.Memory
	if cause == nil {
		m.grace = judge.AtOnce
		return problem
	}
	grace, timed := cause.Fails.Grace(graces.Grace)
	if !timed {
		m.grace, problem.Fatal, problem.LookAgain = cause.Fails, cause.Fails == judge.AtOnce, cause.LapsesAt
		return problem
	}
	if graces.MakingRoom && cause.Fails.NeedsRoom() {
		// The grace starts anew once no more room is on its way.
		m.grace, problem.WaitsForRoom, problem.LookAgain = judge.AtOnce, true, now.Add(roomLookAgain)
		return problem
	}
	if m.grace != cause.Fails || m.since.Before(graces.From) {
		m.grace, m.since = cause.Fails, now
	}
	if end := m.since.Add(grace); now.Before(end) {
		problem.LookAgain = end
	} else {
		problem.Fatal = !cause.Retrying
	}
	return problem
}

// Worse reports whether p is a better answer than other to "what went wrong?". A failing
// readiness probe is a weak one, since every other fault brings one. Weaker still is a
// lack of room that would end if only the pods ahead became ready.
func (p Problem) Worse(other Problem) bool { return p.weight() > other.weight() }

func (p Problem) weight() int {
	switch {
	case p.Cause == nil:
		return 0
	case p.Fatal:
		return 4
	case p.WaitsForRoom:
		return 1
	case p.Cause.Reason == judge.ReadinessFailed:
		return 2
	default:
		return 3
	}
}
