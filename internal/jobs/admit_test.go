package jobs

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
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
		return "done", job.OutputKeeper("").Save(ctx, make([]byte, bytes), int64(bytes), "")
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

func TestTheOldestOutputMakesRoomForANewJob(t *testing.T) {
	inWorld(t, func(w *world) {
		w.limits.Bytes = 100_000
		r := w.leaderWith(printing(25_000))
		ids := r.submitMany(3, free())
		r.resign()
		w.follower().submit(sized(40_000))
		w.leader()
		pass(expireInterval)
		w.wantTrimmed(true, ids[0])
		w.wantTrimmed(false, ids[1:]...)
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

// keyedAs is a submission of a kind, with a key of its own.
func keyedAs(kind string, n int) Submission {
	s := keyed(fmt.Sprint(kind, n))
	s.Kind, s.Urgent = kind, kind != "run"
	return s
}

// fillWithKeys submits jobs of a kind, each after the last has ended, until one is refused. It returns the ids of the others.
func (r *replica) fillWithKeys(namespace, kind string) (ids []string) {
	r.w.Helper()
	for n := range 1000 {
		record, _, err := r.Submit(r.w.Context(), in(namespace, keyedAs(kind, n)))
		if errors.Is(err, ErrFull) {
			return ids
		}
		r.w.wantError(err, nil)
		ids = append(ids, record.ID)
		pass(time.Second)
	}
	r.w.Fatal("no job was refused")
	return nil
}

// inFullWorlds runs a test under each of the two limits that jobs with a key can fill.
func inFullWorlds(t *testing.T, test func(*world)) {
	for name, tighten := range map[string]func(*Limits){
		LimitFinishedJobs: func(l *Limits) { l.Finished = 100 },
		LimitStoreSize:    func(l *Limits) { l.Bytes = 50_000 },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				tighten(&w.limits)
				test(w)
			})
		})
	}
}

func TestAKeyLastsItsWholeTTLAndNewJobsAreRefusedInstead(t *testing.T) {
	inFullWorlds(t, func(w *world) {
		w.limits.TTL = 10 * time.Minute
		r := w.leaderWith(printing(5000))
		unkeyed := r.submit(free())
		began := time.Now()
		ids := r.fillWithKeys("shop", "run")
		pass(time.Until(began.Add(w.limits.TTL - time.Second)))
		w.wantStatus(Succeeded, ids...)
		if len(ids) < 80 || len(ids) > 110 || w.read(unkeyed) != nil {
			w.Errorf("%d jobs were accepted, and the one with no key is %+v", len(ids), w.read(unkeyed))
		}

		late := w.follower()
		_, _, err := late.Submit(w.Context(), free())
		w.wantError(err, ErrFull)
		if _, replayed, err := late.Submit(w.Context(), keyedAs("run", 0)); !replayed {
			w.Errorf("the repeat gave %v", err)
		}
		pass(time.Minute)
		late.submit(free())
	})
}

func TestEachUrgentKindHasABoundedSpareRoom(t *testing.T) {
	inFullWorlds(t, func(w *world) {
		r := w.leaderWith(succeedAtOnce)
		r.fillWithKeys("shop", "run")
		for _, kind := range []string{"scale", "rollback"} {
			// A small job may still fit where the last run did not.
			if ids := r.fillWithKeys("shop", kind); len(ids) < smallestReserve || len(ids) > smallestReserve+2 {
				w.Errorf("%d jobs of kind %s were accepted", len(ids), kind)
			}
		}
		_, _, err := w.follower().Submit(w.Context(), keyedAs("scale", -1))
		w.wantError(err, ErrFull)

		// A job with no key gives its room back when it ends.
		terminate := keyedAs("terminate", 0)
		terminate.IdempotencyKey = ""
		r.submitMany(3*smallestReserve, terminate)
	})
}

func TestANamespaceThatFillsTheStoreWithKeysShutsNoOtherOut(t *testing.T) {
	inFullWorlds(t, func(w *world) {
		r := w.leaderWith(printing(100))
		quiet := r.submit(free())
		noisy := r.fillWithKeys("noisy", "run")
		r.fillWithKeys("noisy", "scale")
		pass(time.Minute)
		w.wantTrimmed(false, quiet)

		if second := r.fillWithKeys("second", "run"); len(second) < len(noisy)-5 || len(second) > len(noisy)+5 {
			w.Errorf("the first namespace got %d jobs, and the second %d", len(noisy), len(second))
		}
		if third := r.fillWithKeys("third", "run"); len(third) < 4 || len(third) > 7 {
			w.Errorf("the third namespace got %d jobs, want about a twentieth of %d", len(third), len(noisy))
		}
	})
}

func TestUnfinishedJobsWithAKeyCountAsTheFinishedOnesThatTheyWillBe(t *testing.T) {
	inWorld(t, func(w *world) {
		w.limits.Finished = 30
		if ids := w.follower().fillWithKeys("shop", "run"); len(ids) != 30 {
			w.Errorf("%d jobs were accepted", len(ids))
		}
	})
}
