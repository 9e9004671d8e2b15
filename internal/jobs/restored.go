package jobs

import (
	"time"

	"github.com/podsvc/podsvc/internal/judge"
)

// AcceptanceMargin is how far a record's AcceptedAt may lie from the moment at which the store created it.
const AcceptanceMargin = 2 * time.Minute

// What a replica has seen of a record that came back, as values of Record.Restored.
const (
	restoredEarlierVersion = "the store has gone back to an earlier version of it, as after a restore of etcd"
	restoredAfterRemoval   = "it is back in the store after it was removed, as after a restore of etcd"
	restoredAfterEnd       = "it is unfinished again after the job had finished"
)

// endRestored fails a job whose record has come back from a backup, and returns its closing line. The job may have
// ended long ago, and later ones may have changed the app. So it never reaches the executor, not even to clean up.
func endRestored(job *Job) string {
	failure := &judge.Failure{
		Reason:  ReasonInterrupted,
		Message: "the job's record was restored from a backup: " + job.Record().Restored,
		Hint:    "The job may have done all, part or none of its work since the backup. Check what the app runs now, and send a new request if it is still wanted.",
	}
	job.editRecord(func(record *Record) bool {
		record.Verdict, record.Error = &Verdict{Status: Failed, Stage: record.Stage}, failure
		return true
	})
	return failure.Message + "; podsvc changes nothing for it"
}

// markRestored returns a list of the store, with Restored set in each unfinished record that the index has seen get further.
// The list must have every change up to listedUpTo. A restore of etcd leaves no trace in a record, so only the index can tell.
func (x *index) markRestored(listed []*Record, listedUpTo uint64) []*Record {
	var lastAccepted time.Time
	for _, each := range x.entries {
		if each.AcceptedAt.After(lastAccepted) {
			lastAccepted = each.AcceptedAt
		}
	}
	marked := make([]*Record, 0, len(listed))
	for _, record := range listed {
		old := x.entries[record.ID].Record
		known := old != nil && old.UID == record.UID
		switch {
		case !record.runnable() || record.Restored != "":
		case known && record.Revision < old.Revision && old.Revision <= listedUpTo:
			record = record.restoredBecause(restoredEarlierVersion)
		// A job that was accepted just after a restore is unknown too, and its revision may be as low. But it is not older than known jobs.
		case !known && record.Revision <= x.feedRevision && lastAccepted.Sub(record.AcceptedAt) > AcceptanceMargin:
			record = record.restoredBecause(restoredAfterRemoval)
		}
		marked = append(marked, record)
	}
	return marked
}

// markIfRestoredSince returns a later version of a record, with Restored set if the earlier version shows that it has come back.
func (r *Record) markIfRestoredSince(earlier *Record) *Record {
	switch {
	case r.Restored != "":
		return r
	case earlier.Restored != "":
		return r.restoredBecause(earlier.Restored)
	case earlier.Status.Finished() && r.runnable():
		return r.restoredBecause(restoredAfterEnd)
	default:
		return r
	}
}

func (r *Record) restoredBecause(cause string) *Record {
	marked := *r
	marked.Restored = cause
	return &marked
}
