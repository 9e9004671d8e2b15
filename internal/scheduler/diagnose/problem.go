package diagnose

import (
	"time"

	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

// FailTime says when a cause makes a job fail.
type FailTime int

// A cause fails a job at once, after it has lasted for one of the request's graces,
// or only if it is still there at the job's deadline.
const (
	AtOnce FailTime = iota
	AfterImagePullGrace
	AfterUnschedulableGrace
	AfterConfigGrace
	AfterQuotaGrace
	AtDeadline
)

// Grace returns how long the cause may last, and false for AtOnce and AtDeadline.
func (f FailTime) Grace(grace spec.Grace) (time.Duration, bool) {
	seconds := [...]int32{
		AfterImagePullGrace: grace.ImagePull, AfterUnschedulableGrace: grace.Unschedulable,
		AfterConfigGrace: grace.Config, AfterQuotaGrace: grace.Quota, AtDeadline: 0,
	}[f]
	return time.Duration(seconds) * time.Second, f != AtOnce && f != AtDeadline
}

// NeedsRoom reports whether the cause is a lack of room, which ends when other pods go.
func (f FailTime) NeedsRoom() bool { return f == AfterUnschedulableGrace || f == AfterQuotaGrace }

// Problem is a cause, together with whether it has lasted long enough to fail a job.
type Problem struct {
	// Cause is nil if nothing is wrong.
	Cause *Cause
	Fatal bool
	// LookAgain is when the problem may change by time alone; zero for never.
	LookAgain time.Time
	Memory    Memory
}

// Memory is what one look leaves for the next. It need not be stored: without
// it, each grace starts afresh.
type Memory struct {
	seen         bool
	earlierExits map[string]int32
	readySince   time.Time
	restarts     int32
	pullErrors   map[string]string

	outputRead             bool
	execErrorOf, execError string

	// The grace that is running, how much of it was spent at the last look, and
	// whether it has been paused since.
	grace    FailTime
	spent    time.Duration
	lookedAt time.Time
	paused   bool
}

// pausedLookAgain is how often a paused grace asks whether room is still being made.
const pausedLookAgain = time.Second

// Weigh decides whether a cause, which may be nil, has lasted long enough to be fatal.
func Weigh(cause *Cause, now time.Time, policy Policy, memory Memory) Problem {
	problem := Problem{Cause: cause, Memory: memory}
	m := &problem.Memory
	if cause == nil {
		m.grace = AtOnce
		return problem
	}
	grace, timed := cause.Fails.Grace(policy.Grace)
	if !timed {
		m.grace, problem.Fatal, problem.LookAgain = cause.Fails, cause.Fails == AtOnce, cause.until
		return problem
	}

	switch {
	case m.grace != cause.Fails || m.lookedAt.Before(policy.GracesFrom):
		m.spent = 0
	case !m.paused:
		m.spent += now.Sub(m.lookedAt)
	case cause.Fails == AfterQuotaGrace:
		// Nothing tells a ReplicaSet that a quota has room again. It retries at
		// doubling intervals, so its next try may be as far off as the pause was long.
		m.spent -= now.Sub(m.lookedAt)
	}
	m.grace, m.lookedAt, m.paused = cause.Fails, now, policy.MakingRoom && cause.Fails.NeedsRoom()

	switch {
	case m.paused:
		problem.LookAgain = now.Add(pausedLookAgain)
	case m.spent < grace:
		problem.LookAgain = now.Add(grace - m.spent)
	default:
		problem.Fatal = !cause.retrying
	}
	return problem
}

// Worse reports whether v is a better answer than other to "what went wrong?".
// A failing readiness probe is the weakest, since every other fault brings one.
func (v Problem) Worse(other Problem) bool { return v.weight() > other.weight() }

func (v Problem) weight() int {
	switch {
	case v.Cause == nil:
		return 0
	case v.Fatal:
		return 3
	case v.Cause.Reason == ReadinessFailed:
		return 1
	default:
		return 2
	}
}
