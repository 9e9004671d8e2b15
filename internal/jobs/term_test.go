package jobs

import (
	"slices"
	"testing"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
)

func TestEndOfATermStopsJobsWithNoVerdict(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		running, queued := r.submit(locking("web")), r.submit(locking("web"))
		pass(time.Second)
		if !r.seen().leading || r.seen().active[Running] != 1 || r.seen().active[Queued] != 1 {
			w.Errorf("leading is %t, with %v active", r.seen().leading, r.seen().active)
		}

		r.job(running).Logf(Info, "never stored")
		calls := len(r.store.made())
		r.resign()
		pass(time.Minute)
		r.wantExecuting()
		w.wantStatus(Running, running)
		w.wantStatus(Queued, queued)
		if r.seen().leading || r.seen().active[Running] != 0 || r.seen().active[Queued] != 0 || len(r.store.made()) != calls {
			w.Errorf("leading is %t, with %v active and %d more calls", r.seen().leading, r.seen().active, len(r.store.made())-calls)
		}

		r.lead().wantStarted(running, running)
	})
}

func TestTermCanEndDuringAnOutage(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		id := r.submit(free())
		r.store.fail(always(outage))
		pass(time.Second)
		r.succeed(id)
		r.resign()
		r.lead().resign()
		w.wantStatus(Queued, id)
		if len(r.seen().counted) != 0 {
			w.Errorf("a verdict that was never stored was counted: %v", r.seen().counted)
		}
	})
}

func TestStaleLeaderCannotChangeWhatTheNewOneStored(t *testing.T) {
	inWorld(t, func(w *world) {
		stale := w.leader()
		id := stale.submit(free())
		pass(time.Second)
		stale.store.lag()

		next := w.leader()
		next.job(id).Logf(Info, "from the new leader")
		next.succeed(id)

		job := stale.job(id)
		job.Logf(Info, "from the stale leader")
		job.Decide(Failed, &judge.Failure{Reason: "TimedOut"})
		w.wantError(job.Checkpoint(w.Context()), errStaleDraft)
		pass(time.Minute)
		stale.wantExecuting()
		w.wantStatus(Succeeded, id)
		if got := messages(stale.get(id)); !slices.Equal(got, []string{"waiting", "from the new leader", "done"}) {
			w.Errorf("the log is %q", got)
		}
		if len(stale.seen().counted) != 0 || len(next.seen().counted) != 1 {
			w.Errorf("counted %v and %v", stale.seen().counted, next.seen().counted)
		}
	})
}

func TestJobStopsWhenAnotherLeadersVerdictLands(t *testing.T) {
	inWorld(t, func(w *world) {
		old := w.leader()
		id := old.submit(locking("web"))
		pass(time.Second)
		old.store.lag()
		next := w.leader()
		behind := next.submit(locking("web"))
		old.succeed(id)
		next.wantExecuting(behind)
	})
}

func TestJobStopsWhenItsRecordIsDeleted(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		id, behind := r.submit(locking("web")), r.submit(locking("web"))
		w.erase(id)
		r.wantExecuting(behind)
	})
}

func TestJobMadeAnewForTheSameKeyGoesToTheBack(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		s := locking("web")
		s.IdempotencyKey = "k"
		id, behind := r.submit(s), r.submit(locking("web"))
		r.store.lag()
		w.erase(id)
		w.follower().submit(s)
		r.store.catchUpByList()
		r.wantExecuting(behind)
		r.succeed(behind)
		r.wantStarted(id, behind, id)
	})
}
