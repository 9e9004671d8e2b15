package jobs

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/podsvc/podsvc/internal/judge"
)

func TestCancelOfAQueuedJobLetsNoOneJumpTheQueue(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		a, b, c := r.submit(locking("web")), r.submit(locking("web")), r.submit(locking("web"))
		w.follower().cancel(b)
		w.wantStatus(Canceled, b)
		r.wantStarted(a)
		if got := messages(w.read(b)); !slices.Equal(got, []string{"canceled before its turn came (asked for by bob)"}) {
			w.Errorf("the log is %q", got)
		}
		r.succeed(a)
		r.wantStarted(a, c)
	})
}

func TestCancelOfARunningJobWorksFromAStaleView(t *testing.T) {
	inWorld(t, func(w *world) {
		r, stale := w.leader(), w.follower()
		id := r.submit(free())
		stale.store.lag()
		pass(time.Second)
		if record := stale.cancel(id); record.CanceledBy != "bob" || record.Status != Running {
			w.Errorf("the answer is %+v", record)
		}
		w.wantStatus(Canceled, id)
	})
}

func TestCancelOfAFinishedOrUnknownJobIsRefused(t *testing.T) {
	inWorld(t, func(w *world) {
		r, stale := w.leader(), w.follower()
		succeeded, canceled := r.submit(free()), r.submit(free())
		stale.store.lag()
		r.succeed(succeeded)
		r.cancel(canceled)
		_, err := stale.Cancel(w.Context(), succeeded, "bob")
		w.wantError(err, ErrFinished)
		_, err = r.Cancel(w.Context(), canceled, "bob")
		w.wantError(err, ErrFinished)
		_, err = r.Cancel(w.Context(), uuid.NewString(), "bob")
		w.wantError(err, ErrNotFound)
	})
}

func TestSecondCancelKeepsTheFirstOnesName(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.follower()
		id := r.submit(free())
		r.cancel(id)
		record, err := r.Cancel(w.Context(), id, "cy")
		if err != nil || record.CanceledBy != "bob" || len(r.store.made("update")) != 1 {
			w.Errorf("got %+v, %v after %d writes", record, err, len(r.store.made("update")))
		}
	})
}

func TestCancelWhoseAnswerWasLostSucceeds(t *testing.T) {
	inWorld(t, func(w *world) {
		id, other := w.leader().submit(free()), w.follower()
		other.store.fail(w.first(1, "update", lostAnswer))
		if record := other.cancel(id); record.Status != Canceled {
			w.Errorf("the answer is %+v", record)
		}
	})
}

func TestCancelBacksOffFromAConflictThatPersists(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.follower()
		id := r.submit(free())
		r.store.fail(w.first(100, "update", falseConflict))
		_, err := r.Cancel(w.Context(), id, "bob")
		w.wantError(err, ErrUnavailable)
	})
}

func TestJobCanceledWithNoLeaderReachesTheExecutorCanceled(t *testing.T) {
	inWorld(t, func(w *world) {
		other := w.follower()
		var ids []string
		for range 200 {
			ids = append(ids, other.cancel(other.submit(free())).ID)
		}
		w.leaderWith(func(ctx context.Context, job *Job) (string, error) {
			select {
			case <-job.Canceled().Done():
				job.Decide(Canceled, nil)
			default:
			}
			return succeedAtOnce(ctx, job)
		})
		w.wantStatus(Canceled, ids...)
	})
}

func TestCancelAfterTheVerdictChangesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		id := r.submit(free())
		r.job(id).Decide(Failed, &judge.Failure{Reason: "CrashLoop"})
		r.cancel(id)
		w.wantStatus(Failed, id)
	})
}

func TestCanceledJobDoesNotRememberWhomItWaitedFor(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.follower()
		ahead, id := r.submit(locking("web")), r.submit(locking("web"))
		r.store.lag()
		r.cancel(id)
		r.lead().succeed(ahead)
		if record := r.List(Filter{}).Items[0]; record.Status != Canceled || record.Progress.WaitingFor != "" {
			w.Errorf("the job is %+v", record)
		}
	})
}

func TestAJobLearnsThatItIsSupersededEvenIfSomeoneCanceledItFirst(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leaderWith(func(ctx context.Context, job *Job) (string, error) {
			if !job.Record().Supersede {
				select {
				case <-job.Superseded():
				case <-ctx.Done():
					return "", ctx.Err()
				}
			}
			job.Decide(Canceled, nil)
			return "done", nil
		})
		first, later := r.submit(locking("web")), locking("web")
		r.cancel(first)
		pass(time.Minute)
		w.wantStatus(Running, first)
		later.Supersede = true
		r.submit(later)
		w.wantStatus(Canceled, first)
	})
}
