package jobs

import "github.com/podsvc/podsvc/internal/fair"

// usage is what each namespace holds of the things that Limits bound.
type usage struct {
	// These decide what is removed. bytes covers all that is stored, even records that cannot be read.
	finished, bytes fair.Holdings

	// These decide what is accepted, and include the admissions.
	unfinished, unfinishedBytes fair.Holdings
	// keyed are the jobs with an idempotency key, finished or not.
	keyed fair.Holdings
	// lastingBytes cannot be freed early: the unfinished jobs, and what trimming leaves of the finished ones with a key.
	lastingBytes fair.Holdings
	// reserves holds, by kind, the jobs in the reserve that cannot be removed early. Of the above, only unfinished counts them.
	reserves map[string]*fair.Holdings

	unreadable int
	// admissions holds, by id, the space promised to submissions that are under way.
	admissions map[string]*admission
}

// admission holds space for one job until it is stored. Submissions with the same idempotency key share one.
type admission struct {
	draft   Record
	holders int
	// stored means that the job's record is counted now, in place of the admission.
	stored bool
}

func newUsage() usage {
	return usage{reserves: map[string]*fair.Holdings{}, admissions: map[string]*admission{}}
}

// count adds a record (+1) or takes it out (-1).
func (u *usage) count(record *Record, sign int64) {
	u.bytes.Add(record.Namespace, sign*record.bytes())
	switch {
	case record.Damage != "":
		u.unreadable += int(sign)
	case !record.Status.Finished():
		u.countLasting(record, sign)
	default:
		u.finished.Add(record.Namespace, sign)
		if record.hasKey() {
			u.countLasting(record, sign)
		}
	}
	if held := u.admissions[record.ID]; held != nil && sign > 0 {
		u.stopCounting(held)
	}
}

// countLasting counts a job that cannot be removed early, because it is unfinished or has a key.
func (u *usage) countLasting(record *Record, sign int64) {
	namespace, unfinished := record.Namespace, !record.Status.Finished()
	if unfinished {
		u.unfinished.Add(namespace, sign)
	}
	if record.InReserve {
		u.reserveOf(record.Kind).Add(namespace, sign)
		return
	}
	u.lastingBytes.Add(namespace, sign*(record.bytes()-record.trimmableBytes()))
	if unfinished {
		u.unfinishedBytes.Add(namespace, sign*record.bytes())
	}
	if record.hasKey() {
		u.keyed.Add(namespace, sign)
	}
}

func (u *usage) reserveOf(kind string) *fair.Holdings {
	if u.reserves[kind] == nil {
		u.reserves[kind] = &fair.Holdings{}
	}
	return u.reserves[kind]
}

func (u *usage) stopCounting(held *admission) {
	if !held.stored {
		held.stored = true
		u.countLasting(&held.draft, -1)
	}
}
