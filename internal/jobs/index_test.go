package jobs

import (
	"testing"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
)

func TestLeadersOwnSubmissionCannotOvertakeTheFeed(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		r.store.lag()
		older, newer := w.follower().submit(locking("web")), r.submit(locking("web"))
		pass(time.Minute)
		r.wantStarted()
		r.store.catchUp()
		r.succeed(older)
		r.wantStarted(older, newer)
	})
}

func TestLaggingFeedDoesNotBringBackAnExpiredJob(t *testing.T) {
	for name, catchUp := range map[string]func(*memStore){"watch": (*memStore).catchUp, "list": (*memStore).catchUpByList} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.limits.TTL = time.Second
				r := w.leader()
				id := r.submit(free())
				r.store.lag()
				pass(time.Second)
				running := w.read(id).Revision
				r.succeed(id)
				pass(time.Minute)

				r.store.feedUpTo(running)
				r.wantStarted(id)
				catchUp(r.store)
				pass(time.Second)
				if len(r.index.entries)+len(r.index.tombstones) != 0 {
					w.Errorf("the index still holds %v and %v", r.index.entries, r.index.tombstones)
				}
			})
		})
	}
}

func TestRecordThatSomeoneRewritesKeepsItsPlace(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		a, b, c := r.submit(locking("web")), r.submit(locking("web")), r.submit(locking("web"))
		w.overwrite(b, w.rows[b].data)
		if got := r.get(c).Progress.WaitingFor; got != b {
			w.Errorf("the third job waits for %s, want %s", got, b)
		}
		r.succeed(a)
		r.wantExecuting(b)
	})
}

func TestOlderVersionNeverReplacesANewerOne(t *testing.T) {
	x := newIndex(func(string) {}, func(*Record, int) {})
	version := func(revision uint64) *Record {
		return &Record{ID: "a", UID: "u", Status: Running, Order: 1, Revision: revision, Size: int(revision)}
	}
	x.putFromResponse(false, version(5))
	x.Put(version(2))
	x.Replace(nil, 4)
	if got := x.get("a"); got.Record == nil || got.Revision != 5 || x.usage.unfinished.Total() != 1 || x.usage.bytes.Total() != 5 {
		t.Fatalf("the index holds %+v, and counts %+v", got.Record, x.usage)
	}
	x.Drop(version(6))
	x.putFromResponse(false, version(5))
	if got := x.get("a").Record; got != nil {
		t.Errorf("a late answer brought back %+v", got)
	}
}

func TestOnlySummariesOfFinishedJobsStayInMemory(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		id := r.submit(free())
		r.job(id).Decide(Failed, &judge.Failure{Reason: "CrashLoop", LogTail: "tail", Events: []judge.Event{{Reason: "BackOff"}}})
		r.succeed(id)
		if whole := r.get(id); len(whole.Log) != 2 || whole.Error.LogTail != "tail" || len(whole.Error.Events) != 1 {
			w.Errorf("Get gave %s", encoded(whole))
		}
		if kept := r.index.get(id); kept.Log != nil || kept.Error.LogTail != "" || kept.Error.Events != nil || kept.Error.Reason == "" {
			w.Errorf("the index holds %s", encoded(kept.Record))
		}
	})
}
