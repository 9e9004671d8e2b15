package jobs

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
)

func never(*Record) bool { return false }

func TestReadingAnUnfinishedJobCallsNoStore(t *testing.T) {
	inWorld(t, func(w *world) {
		r, reader := w.leader(), w.follower()
		id := r.submit(free())
		pass(time.Second)
		ctx, cancel := context.WithTimeout(w.Context(), time.Minute)
		defer cancel()
		awaited, err := reader.Await(ctx, id, never)
		w.wantError(err, nil)
		for _, record := range []*Record{awaited, reader.get(id), reader.List(Filter{}).Items[0]} {
			if record.Status != Running {
				w.Errorf("the job reads %+v", record)
			}
		}
		if len(reader.store.made()) != 0 || len(reader.index.watchers) != 0 {
			w.Errorf("the reader called %v and left watchers %v", reader.store.calls, reader.index.watchers)
		}
	})
}

func TestJobThatTheFeedHasNotShownIsReadLive(t *testing.T) {
	inWorld(t, func(w *world) {
		reader := w.follower()
		reader.store.lag()
		id := w.follower().submit(free())
		reader.get(id)
		reader.get(id)
		for _, malformed := range []string{"", "../other", id + "-output", "urn:uuid:" + id, strings.ToUpper("abcdefab" + id[8:])} {
			_, err := reader.Get(w.Context(), malformed)
			w.wantError(err, ErrNotFound)
		}
		if reads := len(reader.store.made()); reads != 1 {
			w.Errorf("%d calls, want 1", reads)
		}

		reader.store.fail(always(outage))
		_, err := reader.Get(w.Context(), uuid.NewString())
		w.wantError(err, ErrUnavailable)
	})
}

func TestWaitingForNamesTheJobDirectlyAhead(t *testing.T) {
	inWorld(t, func(w *world) {
		r, reader := w.leader(), w.follower()
		a, b := r.submit(locking("web")), r.submit(locking(""))
		c, _, err := reader.Submit(w.Context(), locking("web"))
		w.wantError(err, nil)
		want := func(record *Record, ahead string) {
			w.Helper()
			if record.Progress.WaitingFor != ahead {
				w.Errorf("it waits for %q, want %q", record.Progress.WaitingFor, ahead)
			}
		}
		want(c, b)
		want(reader.get(a), "")
		want(reader.List(Filter{}).Items[1], a)
		r.cancel(b)
		want(reader.get(c.ID), a)
		r.succeed(a)
		want(reader.get(c.ID), "")
	})
}

// awaiting calls Await in the background. Its result comes on the channel, and its error in err.
func (r *replica) awaiting(id string, until func(*Record) bool, err *error) <-chan *Record {
	result := make(chan *Record, 1)
	go func() {
		record, failed := r.Await(r.w.Context(), id, until)
		*err = failed
		result <- record
	}()
	pass(0)
	return result
}

func TestAwaitReturnsOnceItsConditionHolds(t *testing.T) {
	inWorld(t, func(w *world) {
		id := w.leader().submit(free())
		var err error
		record := <-w.follower().awaiting(id, func(r *Record) bool { return len(r.Log) > 0 }, &err)
		if err != nil || record.Status != Running || time.Since(record.CreatedAt) != progressDelay {
			w.Errorf("got %+v, %v", record, err)
		}
	})
}

func TestSlowReaderDelaysNobodyAndMissesNoLine(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		id := r.submit(free())
		var slowErr, quickErr error
		wake := make(chan bool)
		slow := r.awaiting(id, func(*Record) bool { return <-wake }, &slowErr)
		quick := r.awaiting(id, never, &quickErr)
		for i := range 20 {
			r.job(id).Logf(Info, "line %d", i)
			pass(time.Second)
		}
		r.succeed(id)
		if record := <-quick; quickErr != nil || record.Status != Succeeded {
			w.Errorf("the quick reader got %+v, %v", record, quickErr)
		}

		r.store.fail(always(outage)) // The watcher holds the last version whole.
		close(wake)
		if record := <-slow; slowErr != nil || len(record.Log) != 22 {
			w.Errorf("the slow reader got %+v, %v", record, slowErr)
		}
	})
}

func TestAwaitAcrossARelist(t *testing.T) {
	inWorld(t, func(w *world) {
		r, reader := w.leader(), w.follower()
		var finishedErr, erasedErr error
		finished, erased := r.submit(free()), r.submit(free())
		whole, gone := reader.awaiting(finished, never, &finishedErr), reader.awaiting(erased, never, &erasedErr)
		reader.store.lag()
		r.succeed(finished)
		w.erase(erased)
		reader.store.catchUpByList()

		if record := <-whole; finishedErr != nil || len(record.Log) != 2 {
			w.Errorf("got %+v, %v", record, finishedErr)
		}
		<-gone
		w.wantError(erasedErr, ErrNotFound)
	})
}
