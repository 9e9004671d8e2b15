package jobs

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"
)

func in(namespace string, s Submission) Submission {
	s.Namespace = namespace
	return s
}

// finishSmallJobs is a script that keeps only the jobs with a large input unfinished.
func finishSmallJobs(ctx context.Context, job *Job) (string, error) {
	if len(job.Record().Input) > 1000 {
		<-ctx.Done()
		return "", ctx.Err()
	}
	return succeedAtOnce(ctx, job)
}

func (r *replica) submitMany(count int, s Submission) (ids []string) {
	for range count {
		ids = append(ids, r.submit(s))
		pass(time.Millisecond)
	}
	return ids
}

// submitUntilFull returns how many were accepted.
func (r *replica) submitUntilFull(s Submission) (count int) {
	for ; ; count++ {
		if _, _, err := r.Submit(r.w.Context(), s); errors.Is(err, ErrFull) {
			return count
		} else if err != nil || count > 1000 {
			r.w.Fatalf("job %d: %v", count, err)
		}
	}
}

func TestANoisyNamespaceLeavesRoomForAQuietOne(t *testing.T) {
	inWorld(t, func(w *world) {
		w.limits.Unfinished = 100
		r := w.follower()
		if noisy, quiet := r.submitUntilFull(in("noisy", free())), r.submitUntilFull(free()); noisy != 100 || quiet != 5 {
			w.Errorf("they got %d and %d jobs", noisy, quiet)
		}
	})
	inWorld(t, func(w *world) {
		w.limits.Bytes = 1_000_000
		r := w.follower()
		if noisy, quiet := r.submitUntilFull(in("noisy", sized(9_500))), r.submitUntilFull(sized(9_900)); noisy < 100 || quiet != 5 {
			w.Errorf("they got %d and %d large jobs", noisy, quiet)
		}
	})
}

func TestEarlyRemovalTakesFromTheNamespaceThatHoldsMost(t *testing.T) {
	inWorld(t, func(w *world) {
		w.limits.Finished = 100
		r := w.leaderWith(succeedAtOnce)
		quiet, middling := r.submitMany(4, free()), r.submitMany(30, in("middling", free()))
		noisy := r.submitMany(200, in("noisy", free()))
		pass(readingTime + expireInterval)
		w.wantStatus(Succeeded, append(quiet, middling...)...)
		w.wantStatus(Succeeded, noisy[134:]...)
		if early := r.seen().removedEarly; w.count() != 100 || len(early) != 134 || early[0] != LimitFinishedJobs {
			w.Errorf("%d jobs are left, and %d were counted as removed", w.count(), len(early))
		}
	})
}

func TestUnfinishedJobsThatFillTheStorePushOutNoOnesVerdicts(t *testing.T) {
	inWorld(t, func(w *world) {
		w.limits.Bytes = 100_000
		r := w.leaderWith(finishSmallJobs)
		finished := r.submitMany(3, in("noisy", free()))
		for n := range 20 {
			finished = append(finished, r.submitMany(8, in(fmt.Sprint("quiet-", n), free()))...)
		}
		r.submitUntilFull(in("noisy", sized(5000)))
		pass(time.Minute)
		w.wantStatus(Succeeded, finished...)
	})
}

func TestManySmallNamespacesStayWithinTheLimitAndOneShare(t *testing.T) {
	inWorld(t, func(w *world) {
		w.limits.Finished = 100
		r := w.leaderWith(succeedAtOnce)
		var ids []string
		for n := range 50 {
			ids = append(ids, r.submitMany(3, in(fmt.Sprint("app-", n), free()))...)
		}
		pass(readingTime + expireInterval)
		if w.count() != 103 || w.read(ids[0]) != nil || w.read(ids[1]) == nil {
			w.Errorf("%d jobs are left", w.count())
		}
	})
}

func TestJobsWithNoKeyGoOnlyWhenNothingIsLeftToTrim(t *testing.T) {
	inWorld(t, func(w *world) {
		w.limits.Bytes = 20_000
		r := w.leaderWith(printing(5000))
		withKey := r.submit(keyed("k"))
		ids := r.submitMany(20, free())
		pass(time.Minute)
		w.wantTrimmed(true, withKey, ids[0])
		w.wantTrimmed(false, ids[19])

		ids = append(ids, r.submitMany(40, free())...)
		pass(time.Minute)
		w.wantTrimmed(true, withKey, ids[59])
		if w.read(ids[0]) != nil || r.seen().removedEarly[0] != LimitStoreSize || r.index.usage.bytes.Total() > w.limits.Bytes {
			w.Errorf("%d jobs are left, with %d bytes", w.count(), r.index.usage.bytes.Total())
		}
	})
}

func TestAJobThatHasJustFinishedCanStillBeRead(t *testing.T) {
	inWorld(t, func(w *world) {
		w.limits.Finished = 1
		r := w.leader()
		id := r.submit(free())
		r.succeed(r.submit(keyed("k")))
		r.succeed(id)
		pass(readingTime - time.Second)
		w.wantStatus(Succeeded, id)
		pass(time.Minute)
		_, err := r.Get(w.Context(), id)
		w.wantError(err, ErrNotFound)
	})
}
