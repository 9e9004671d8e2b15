package jobs

import (
	"strings"
	"testing"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
)

// edit changes a stored record behind podsvc's back.
func (w *world) edit(id string, change func(*Record)) {
	record := w.read(id)
	change(record)
	w.overwrite(id, encoded(record))
}

func (w *world) wantInterrupted(cause string, ids ...string) {
	w.Helper()
	w.wantStatus(Failed, ids...)
	for _, id := range ids {
		if failure := w.read(id).Error; failure.Reason != ReasonInterrupted || !strings.Contains(failure.Message, cause) {
			w.Errorf("job %s has failed with %+v, want %q", id, failure, cause)
		}
	}
}

func TestARestoredCopyEndsAtOnceAndTouchesNothing(t *testing.T) {
	for name, backedUp := range map[string]func(*Record){
		"queued":      func(*Record) {},
		"superseding": func(r *Record) { r.Supersede = true },
		"running":     func(r *Record) { r.Status, r.StartedAt = Running, time.Now() },
		"canceled":    func(r *Record) { r.CanceledBy = "bob" },
		"cleaning up": func(r *Record) { r.Status, r.Verdict = Running, &Verdict{Status: Succeeded} },
		"rolling back": func(r *Record) {
			r.Status, r.Verdict, r.Error = Running, &Verdict{Status: Failed}, &judge.Failure{Reason: "CrashLoop"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				r := w.follower()
				ahead, copied, behind := r.submit(locking("web")), r.submit(locking("web")), r.submit(locking("web"))
				w.edit(copied, func(record *Record) {
					backedUp(record)
					record.StateNamespace = "elsewhere"
				})
				pass(time.Second)

				r.lead()
				w.wantInterrupted("it comes from elsewhere", copied)
				r.succeed(ahead)
				r.wantStarted(ahead, behind)
				r.wantAcceptedBehind(behind, ahead)
			})
		})
	}
}

func TestAfterARestoreOfTheWholeStoreOnlyTheJobsThatGotNoFurtherGoOn(t *testing.T) {
	// A tool that restores etcd can raise the revision, so that it does not go back.
	for _, raisedBy := range []int{0, 100} {
		inWorld(t, func(w *world) {
			w.limits.TTL = 5 * time.Minute
			r := w.leader()
			unchanged, advanced := r.submit(locking("web")), r.submit(locking("worker"))
			finished, expired := r.submit(locking("cron")), r.submit(free())
			pass(time.Second)
			restore := w.backUp()
			r.succeed(expired)
			pass(2 * w.limits.TTL)
			r.succeed(finished)
			r.job(advanced).Logf(Info, "after the backup")
			lost := r.submit(free())
			pass(time.Second)

			restore(r.store, raisedBy)
			pass(time.Minute)
			r.wantStarted(unchanged, advanced, finished, expired, lost)
			r.wantExecuting(unchanged)
			w.wantInterrupted(restoredEarlierVersion, advanced, finished)
			w.wantInterrupted(restoredAfterRemoval, expired)
			_, err := r.Get(w.Context(), lost)
			w.wantError(err, ErrNotFound)

			next := r.submit(locking("web"))
			r.succeed(unchanged)
			r.succeed(next)
			w.wantStatus(Succeeded, unchanged, next)
		})
	}
}

func TestAJobThatIsAcceptedJustAfterARestoreRuns(t *testing.T) {
	inWorld(t, func(w *world) {
		r, restore := w.leader(), w.backUp()
		r.submitMany(5, free())
		pass(time.Hour)
		r.resign()

		// Another replica's view goes back first, and it accepts a job before this one has listed the store again.
		r.store.lag()
		other := w.follower()
		restore(other.store, 0)
		pass(time.Second)
		id := other.submit(free())
		r.store.catchUpByList()
		pass(time.Second)
		r.lead().wantExecuting(id)
	})
}

func TestAFinishedJobThatIsOverwrittenWithItsBackupDoesNotRunAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		r, later := w.leader(), w.follower()
		id := r.submit(free())
		backup := encoded(w.read(id))
		r.succeed(id)
		r.resign()

		w.putBack[id] = true
		w.overwrite(id, backup)
		pass(time.Second)
		later.cancel(id)
		later.lead().wantStarted()
		w.wantInterrupted(restoredAfterEnd, id)
	})
}

func TestALongOutageOfPodsvcInterruptsNoJob(t *testing.T) {
	inWorld(t, func(w *world) {
		r, cutOff := w.leader(), w.follower()
		running := r.submit(locking("web"))
		r.job(running).SetDeadline(time.Now().Add(time.Minute))
		pass(time.Second)
		cutOff.store.lag()
		queued := r.submit(locking("web"))
		r.resign()

		pass(30 * 24 * time.Hour)
		cutOff.store.catchUpByList()
		pass(time.Second)
		cutOff.lead().succeed(running)
		cutOff.succeed(queued)
		w.wantStatus(Succeeded, running, queued)
	})
}
