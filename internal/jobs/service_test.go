package jobs

import (
	"testing"
	"time"
)

func TestEveryLimitMustBeAboveZero(t *testing.T) {
	for _, limits := range []Limits{
		{Unfinished: 1, Finished: 1, Bytes: 1},
		{TTL: time.Hour, Finished: 1, Bytes: 1},
		{TTL: time.Hour, Unfinished: 1, Finished: -1, Bytes: 1},
		{TTL: time.Hour, Unfinished: 1, Finished: 1},
	} {
		if _, err := NewService(Config{Limits: limits}); err == nil {
			t.Errorf("%+v was accepted", limits)
		}
	}
}

func TestDamagedRecordIsReportedAndLeftAlone(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		damaged, behind := r.submit(locking("web")), r.submit(locking("web"))
		pass(time.Second)
		w.overwrite(damaged, []byte("{"))
		r.wantExecuting(behind)

		_, err := r.Get(w.Context(), damaged)
		w.wantError(err, ErrUnreadable)
		_, err = r.Cancel(w.Context(), damaged, "bob")
		w.wantError(err, ErrUnreadable)
		if items := r.List(Filter{}).Items; len(items) != 1 || items[0].ID != behind {
			w.Errorf("the list is %v, want the readable job alone", items)
		}

		r.store.catchUpByList()
		pass(w.limits.TTL + time.Minute)
		if record := w.read(damaged); record == nil || record.Damage == "" {
			w.Errorf("the damaged record became %+v", record)
		}
		if reports := r.logs.FilterMessageSnippet("cannot be read").Len(); reports != 1 || r.seen().unreadable != 1 {
			w.Errorf("%d reports and a count of %d, want 1 and 1", reports, r.seen().unreadable)
		}
	})
}

func TestMendedRecordIsResumed(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		id := r.submit(free())
		pass(time.Second)
		sound := w.overwrite(id, []byte("{"))
		r.wantExecuting()
		w.overwrite(id, sound)
		if !r.job(id).Resumed() || r.seen().unreadable != 0 {
			w.Errorf("resumed is %t, with %d unreadable", r.job(id).Resumed(), r.seen().unreadable)
		}
	})
}
