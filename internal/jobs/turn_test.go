package jobs

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// edit changes a stored record behind podsvc's back.
func (w *world) edit(id string, change func(*Record)) {
	record := w.read(id)
	change(record)
	w.overwrite(id, encoded(record))
}

func TestARecordOfANewerFormatKeepsItsPlace(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		ahead, newer := r.submit(locking("web")), r.submit(locking("web"))
		pass(time.Second)
		sound := w.makeNewer(newer)
		r.succeed(ahead)
		last, unrelated := r.submit(locking("")), r.submit(free())
		r.resign()

		r = w.leader()
		pass(time.Minute)
		r.wantExecuting(unrelated)
		if job := r.get(last); job.Progress.WaitingFor != newer || len(job.Log) != 1 || !strings.Contains(job.Log[0].Message, "cannot read its record") {
			w.Errorf("the job behind it is %+v", job)
		}
		w.overwrite(newer, sound)
		r.succeed(newer)
		r.wantExecuting(unrelated, last)
	})
}

func TestAQueuedJobStoresItsOrder(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		ahead, second, third := r.submit(locking("web")), r.submit(locking("web")), r.submit(locking("web"))
		pass(time.Second)
		r.resign()
		w.overwrite(second, w.rows[second].data) // As an edit of its labels would, this raises its revision.
		r = w.leader()
		r.succeed(ahead)
		r.wantExecuting(second)
		w.wantStatus(Queued, third)
	})
}

func TestAnOvertakenJobEndsWithoutActing(t *testing.T) {
	for name, each := range map[string]struct {
		stored func(*Record)
		status Status
		reason string
	}{
		"queued":   {func(*Record) {}, Failed, ReasonInterrupted},
		"running":  {func(r *Record) { r.Status, r.StartedAt = Running, time.Now() }, Failed, ReasonInterrupted},
		"canceled": {func(r *Record) { r.CanceledBy = "bob" }, Canceled, ""},
		"rolling back": {func(r *Record) {
			r.Status, r.Verdict, r.Error = Running, &Verdict{Status: Failed}, &Failure{Reason: "CrashLoop"}
		}, Failed, "CrashLoop"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				r := w.follower()
				passedOver, unrelated, later := r.submit(locking("web")), r.submit(locking("worker")), r.submit(locking("web"))
				w.edit(passedOver, each.stored)
				w.edit(later, func(r *Record) { r.Status, r.StartedAt, r.FinishedAt, r.Input = Succeeded, time.Now(), time.Now(), nil })

				w.leader().wantStarted(unrelated)
				job := w.read(passedOver)
				if job.Status != each.status || each.reason != "" && job.Error.Reason != each.reason || !strings.Contains(messages(job)[0], later) {
					w.Errorf("it ended as %+v, with error %+v", job, job.Error)
				}
			})
		})
	}
}

func TestAJobIsNotOvertakenByOneThatWasCanceledInTheQueue(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		first := r.submit(locking("web"))
		r.cancel(r.submit(locking("web")))
		r.resign()
		w.leader().wantExecuting(first)
	})
}

func TestAJobOfALaterFormatThatLayUnreadForLongerThanRecordsAreKeptDoesNotAct(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.follower()
		r.HearLeader(nil)
		stale, recent := locking("web"), locking("worker")
		stale.Format, recent.Format = 2, 2
		staleID, plainID := r.submit(stale), r.submit(locking("cron"))
		pass(w.limits.TTL + time.Minute)
		recentID := r.submit(recent)
		r.lead().wantExecuting(plainID, recentID)
		if job := w.read(staleID); job.Error == nil || job.Error.Reason != ReasonInterrupted {
			w.Errorf("it is %+v", job)
		}
	})
}

func TestAReplicaBelievesAListFromARestoredStore(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		kept, finished := r.submit(locking("web")), r.submit(locking("worker"))
		pass(time.Second)
		restore := w.backUp()
		r.succeed(finished)
		lost := r.submit(locking("cron"))
		r.job(kept).Logf(Info, "after the backup")
		pass(time.Minute)

		restore(r.store)
		pass(time.Minute)
		r.wantExecuting(kept, finished)
		_, err := r.Get(w.Context(), lost)
		w.wantError(err, ErrNotFound)
		if log := messages(r.get(kept)); !slices.Equal(log, []string{"waiting"}) {
			w.Errorf("the log is %q", log)
		}
		next := r.submit(locking("web"))
		r.succeed(kept)
		r.succeed(next)
		w.wantStatus(Succeeded, kept, next)
	})
}
