package jobs

import (
	"strings"
	"testing"
	"time"
)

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
