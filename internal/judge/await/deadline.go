package await

import (
	"time"

	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/phrase"
)

// Deadline is when a wait times out, with what it needs to know to grant each extension
// only once. A wait that is resumed starts from the Deadline that it last reported.
type Deadline struct {
	At time.Time
	// Latest is its upper limit, whatever the pods need.
	Latest Bound
	// ForSlowPull is the time that is added when an image pull turns out slow. It is 0 from then on.
	ForSlowPull time.Duration
	// Allowance is the time that has been added so far because the pods need it.
	Allowance time.Duration
}

// DeadlineChange is one move of a deadline.
type DeadlineChange struct {
	By  time.Duration
	To  time.Time
	Why string
}

// Bound is a time that a deadline may not cross, and the reason for it. The zero value bounds nothing.
type Bound struct {
	At  time.Time
	Why string
}

// grant moves the deadline as a goal requests. Unless it has a Latest, it keeps the wait from timing out
// before recovered, which is when podsvc will have caught up after an outage or a change of leader.
func (d *Deadline) grant(request assess.DeadlineRequest, recovered time.Time) (changes []DeadlineChange) {
	move := func(to time.Time, why string) {
		switch bounded := !d.Latest.At.IsZero(); {
		case bounded && to.After(d.Latest.At):
			to, why = d.Latest.At, d.Latest.Why
		case !bounded && to.Before(recovered):
			to, why = recovered, "podsvc could not see the pods for a while, after an outage or a restart"
		}
		if !to.Equal(d.At) {
			changes, d.At = append(changes, DeadlineChange{to.Sub(d.At), to, why}), to
		}
	}
	if request.Allowance > d.Allowance {
		move(d.At.Add(request.Allowance-d.Allowance), request.AllowanceFor)
		d.Allowance = request.Allowance
	}
	if request.SlowPullOf != "" && d.ForSlowPull > 0 {
		move(d.At.Add(d.ForSlowPull), "pod "+request.SlowPullOf+" has been pulling its image for over "+phrase.Seconds(diagnose.SlowPullAfter))
		d.ForSlowPull = 0
	}
	switch {
	case !request.At.IsZero():
		move(request.At, request.Why)
	case request.NotBefore.After(d.At):
		move(request.NotBefore, request.Why)
	default:
		move(d.At, "")
	}
	return changes
}
