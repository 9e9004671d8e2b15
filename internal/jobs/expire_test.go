package jobs

import (
	"testing"
	"time"
)

func TestFinishedJobIsKeptForItsTTL(t *testing.T) {
	inWorld(t, func(w *world) {
		w.limits.TTL = time.Hour
		r := w.leader()
		finished, unfinished := r.submit(free()), r.submit(free())
		pass(2 * time.Hour)
		r.succeed(finished)
		pass(time.Hour - time.Second)
		w.wantStatus(Succeeded, finished)

		pass(time.Second + expireInterval)
		_, err := r.Get(w.Context(), finished)
		w.wantError(err, ErrNotFound)
		w.wantStatus(Running, unfinished)
	})
}

func TestJobsThatFinishedFirstGoFirst(t *testing.T) {
	inWorld(t, func(w *world) {
		w.limits.Finished = 2
		r := w.leader()
		a, b, c := r.submit(free()), r.submit(free()), r.submit(free())
		for _, id := range []string{c, a, b} {
			r.succeed(id)
			pass(readingTime)
		}
		w.wantStatus(Succeeded, a, b)
		if w.read(c) != nil {
			w.Error("three finished jobs are kept")
		}
	})
}

func TestExpiryOutlastsAnOutageAndLeavesNothingInMemory(t *testing.T) {
	inWorld(t, func(w *world) {
		w.limits.TTL = time.Minute
		r := w.leader()
		for _, id := range []string{r.submit(locking("web")), r.submit(locking("")), r.submit(keyed("k"))} {
			r.succeed(id)
		}
		r.store.fail(always(outage))
		pass(time.Hour)
		r.store.fail(w.first(1, "delete", lostAnswer))
		pass(2 * expireInterval)

		x := r.index
		left := w.count() + len(x.entries) + len(x.unfinished) + len(x.watchers) + len(x.tombstones) +
			len(x.usage.admissions) + len(r.term.Load().runners) + len(r.term.Load().progress.due)
		if u := &x.usage; left != 0 || u.unfinished.Total()+u.unfinishedBytes.Total()+u.finished.Total()+u.bytes.Total()+u.keyed.Total()+u.lastingBytes.Total() != 0 {
			w.Errorf("%d things are left; the index is %+v", left, x)
		}
	})
}
