package await

import (
	"time"

	"github.com/podsvc/podsvc/internal/scheduler/assess"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/phrase"
)

// SlowPullExtension is the usual value of Deadline.ForSlowPull.
const SlowPullExtension = 600 * time.Second

// Deadline is when a wait times out, with what it needs to know to grant each extension
// only once. A wait that is resumed starts from the Deadline that it last reported.
type Deadline struct {
	At time.Time
	// ForSlowPull is the time that is added when an image pull turns out slow. It is 0 from then on.
	ForSlowPull time.Duration
	// Allowance is the time that has been added so far because the pods need it.
	Allowance time.Duration
}

// DeadlineChange is one move of a deadline. Why is empty for one that needs no explaining.
type DeadlineChange struct {
	By  time.Duration
	Why string
}

// grant moves the deadline as a goal wishes.
func (d *Deadline) grant(wish assess.DeadlineWish) (changes []DeadlineChange) {
	move := func(to time.Time, why string) {
		if !to.Equal(d.At) {
			changes, d.At = append(changes, DeadlineChange{to.Sub(d.At), why}), to
		}
	}
	if wish.Allowance > d.Allowance {
		move(d.At.Add(wish.Allowance-d.Allowance), wish.AllowanceFor)
		d.Allowance = wish.Allowance
	}
	if !wish.At.IsZero() {
		move(wish.At, "")
	}
	if wish.NotBefore.After(d.At) {
		move(wish.NotBefore, "")
	}
	if wish.SlowPullOf != "" && d.ForSlowPull > 0 {
		move(d.At.Add(d.ForSlowPull), "pod "+wish.SlowPullOf+" has been pulling its image for over "+phrase.Seconds(diagnose.SlowPullAfter))
		d.ForSlowPull = 0
	}
	return changes
}
