package jobs

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
)

func sized(bytes int) Submission {
	s := free()
	s.Input = []byte(strconv.Quote(strings.Repeat("x", bytes)))
	return s
}

// printing is a script whose jobs store so many bytes of output.
func printing(bytes int) func(context.Context, *Job) (string, error) {
	return func(ctx context.Context, job *Job) (string, error) {
		job.Decide(Succeeded, nil)
		return "done", job.SaveOutput(ctx, make([]byte, bytes), int64(bytes))
	}
}

func TestUnfinishedJobsAreLimited(t *testing.T) {
	inWorld(t, func(w *world) {
		w.limits.Unfinished = 2
		r := w.leader()
		id := r.submit(locking("web"))
		r.submit(locking("web"))
		calls := len(r.store.made())
		_, _, err := r.Submit(w.Context(), free())
		w.wantError(err, ErrFull)
		if len(r.store.made()) != calls {
			w.Error("the refusal called the store")
		}
		r.succeed(id)
		r.submit(free())
	})
}

func TestSubmissionsUnderWayCountOnceAgainstTheLimit(t *testing.T) {
	for _, feedLags := range []bool{false, true} {
		inWorld(t, func(w *world) {
			w.limits.Unfinished = 6
			r := w.follower()
			if feedLags {
				r.store.lag()
			}
			r.store.fail(always(slowAnswer))
			var requests sync.WaitGroup
			for range 10 {
				requests.Go(func() { _, _, _ = r.Submit(w.Context(), free()) })
				synctest.Wait()
			}
			requests.Wait()
			if w.count() != 6 {
				w.Errorf("%d jobs were stored (the feed lags: %t), want 6", w.count(), feedLags)
			}
		})
	}
}

func TestReplayNeedsNoRoom(t *testing.T) {
	inWorld(t, func(w *world) {
		w.limits.Unfinished = 1
		r, lagging := w.follower(), w.follower()
		lagging.store.lag()
		id := r.submit(keyed("k"))
		lagging.submit(free())
		if again := lagging.submit(keyed("k")); again != id {
			w.Errorf("got job %s, want %s", again, id)
		}
		_, _, err := lagging.Submit(w.Context(), keyed("new"))
		w.wantError(err, ErrFull)
	})
}

func TestOldestFinishedJobsMakeRoomForANewOne(t *testing.T) {
	inWorld(t, func(w *world) {
		w.limits.Bytes = 100_000
		r := w.leaderWith(printing(25_000))
		ids := r.submitMany(3, free())
		r.resign()
		w.follower().submit(sized(40_000))
		w.leader()
		if pass(expireInterval); w.read(ids[0]) != nil {
			w.Error("the oldest job was kept")
		}
		w.wantStatus(Succeeded, ids[1:]...)
	})
}

func TestNothingIsRemovedForAJobThatWouldNotFitAnyway(t *testing.T) {
	inWorld(t, func(w *world) {
		w.limits.Bytes = 100_000
		r := w.leader()
		finished := r.submit(free())
		r.succeed(finished)
		r.submit(sized(70_000))
		_, _, err := r.Submit(w.Context(), sized(40_000))
		w.wantError(err, ErrFull)
		w.wantStatus(Succeeded, finished)
	})
}
