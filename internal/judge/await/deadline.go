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

// limits bound a deadline, whatever a goal wishes. Each may be zero.
type limits struct {
	earliest, latest time.Time
	why              string
}

// grant moves the deadline as a goal wishes, within the limits.
func (d *Deadline) grant(wish assess.DeadlineWish, within limits) (changes []DeadlineChange) {
	move := func(to time.Time, why string) {
		if to.Before(within.earliest) {
			to, why = within.earliest, within.why
		} else if !within.latest.IsZero() && to.After(within.latest) {
			to, why = within.latest, within.why
		}
		if !to.Equal(d.At) {
			changes, d.At = append(changes, DeadlineChange{to.Sub(d.At), to, why}), to
		}
	}
	if wish.Allowance > d.Allowance {
		move(d.At.Add(wish.Allowance-d.Allowance), wish.AllowanceFor)
		d.Allowance = wish.Allowance
	}
	if wish.SlowPullOf != "" && d.ForSlowPull > 0 {
		move(d.At.Add(d.ForSlowPull), "pod "+wish.SlowPullOf+" has been pulling its image for over "+phrase.Seconds(diagnose.SlowPullAfter))
		d.ForSlowPull = 0
	}
	switch {
	case !wish.At.IsZero():
		move(wish.At, wish.Why)
	case wish.NotBefore.After(d.At):
		move(wish.NotBefore, wish.Why)
	default:
		move(d.At, "")
	}
	return changes
}
