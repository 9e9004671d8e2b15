package jobs

import (
	"testing"
	"time"
)

func TestNewLeaderResumesFromTheCheckpoint(t *testing.T) {
	inWorld(t, func(w *world) {
		old, next := w.leader(), w.follower()
		next.store.lag()
		running, queued := old.submit(locking("web")), old.submit(locking("web"))
		job := old.job(running)
		job.SetState([]byte(`"stored"`))
		w.wantError(job.Checkpoint(w.Context()), nil)
		job.SetState([]byte(`"lost"`))
		old.resign()

		pass(time.Minute)
		next.lead().wantExecuting(running)
		record := next.job(running).Record()
		if job.Resumed() || !next.job(running).Resumed() || string(record.State) != `"stored"` ||
			string(record.Input) != string(free().Input) || !record.StartedAt.Equal(record.CreatedAt) {
			w.Errorf("the job resumed as %+v", record)
		}
		next.succeed(running)
		pass(longestFeedWait)
		if next.job(queued).Resumed() {
			w.Error("a job that never ran counts as resumed")
		}
	})
}

func TestNewLeaderWithALaggingFeedRunsNoFinishedJobAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		old, next := w.leader(), w.follower()
		heardOf := old.submit(locking("web"))
		next.store.lag()
		unheardOf, expired := old.submit(locking("web")), old.submit(free())
		pass(time.Second)
		for _, id := range []string{heardOf, unheardOf, expired} {
			old.succeed(id)
		}
		w.erase(expired)
		old.resign()

		next.lead()
		fresh := next.submit(locking("web"))
		for revision := range w.revision {
			next.store.feedUpTo(revision + 1)
			pass(time.Millisecond)
		}
		next.wantStarted(fresh)
	})
}

func TestOnlyATermsFirstNewJobIsReadLive(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leaderWith(succeedAtOnce)
		for range 10 {
			r.submit(free())
		}
		if reads, writes := len(r.store.made("get")), len(r.store.made("update")); reads != 1 || writes != 10 {
			w.Errorf("ten quick jobs took %d reads and %d updates, want 1 and 10", reads, writes)
		}
	})
}

func TestNewLeaderRunsNothingUntilTheStoreAnswers(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.follower()
		inherited := r.submit(free())
		r.store.fail(always(outage))
		r.lead()
		pass(time.Minute)
		r.wantStarted()

		r.store.fail(w.first(30, "get", outage))
		pass(5 * time.Second)
		fresh := r.submit(free())
		r.wantStarted(inherited)
		pass(2 * time.Minute)
		r.wantStarted(inherited, fresh)
	})
}
