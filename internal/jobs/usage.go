package jobs

import "github.com/podsvc/podsvc/internal/fair"

// usage is what each namespace holds of the things that Limits bound.
type usage struct {
	// These two include the reservations.
	unfinished, unfinishedBytes fair.Holdings
	finished                    fair.Holdings
	// bytes covers all that is stored, even records that cannot be read.
	bytes      fair.Holdings
	unreadable int
	// reservations holds, by id, the room promised to submissions that are under way.
	reservations map[string]*reservation
}

// reservation holds room for one job until it is stored. Submissions with the same idempotency key share one.
type reservation struct {
	namespace string
	bytes     int64
	holders   int
	// stored means that the job's record is counted now, in place of the reservation.
	stored bool
}

// count adds a record (+1) or takes it out (-1).
func (u *usage) count(record *Record, sign int64) {
	u.bytes.Add(record.Namespace, sign*record.bytes())
	switch {
	case record.Damage != "":
		u.unreadable += int(sign)
	case record.Status.Finished():
		u.finished.Add(record.Namespace, sign)
	default:
		u.countUnfinished(record.Namespace, record.bytes(), sign)
	}
	if held := u.reservations[record.ID]; held != nil && sign > 0 {
		u.stopCounting(held)
	}
}

func (u *usage) countUnfinished(namespace string, bytes, sign int64) {
	u.unfinished.Add(namespace, sign)
	u.unfinishedBytes.Add(namespace, sign*bytes)
}

func (u *usage) stopCounting(held *reservation) {
	if !held.stored {
		held.stored = true
		u.countUnfinished(held.namespace, held.bytes, -1)
	}
}
