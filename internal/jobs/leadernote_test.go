package jobs

import (
	"testing"
	"time"
)

func TestNothingIsStoredThatTheLeaderCouldNotRead(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.newcomer()
		_, _, err := r.Submit(w.Context(), free())
		w.wantError(err, ErrUnavailable)

		r.HearLeader(new(r.OwnNote()))
		id := r.submit(keyed("k"))
		revision := w.read(id).Revision

		r.HearLeader(&LeaderNote{Formats: []int{1, 2}})
		_, _, err = r.Submit(w.Context(), free())
		w.wantError(err, ErrOldLeader)
		_, err = r.Cancel(w.Context(), id, "bob")
		w.wantError(err, ErrOldLeader)
		if r.submit(keyed("k")) != id {
			w.Error("a repeat got another job")
		}
		if w.count() != 1 || w.read(id).Revision != revision {
			w.Error("the store was changed")
		}
	})
}

func TestABurstShowsAsRunningOnEveryReplicaBeforeItIsStored(t *testing.T) {
	inWorld(t, func(w *world) {
		r, other := w.leader(), w.follower()
		r.submit(free())
		if note := r.OwnNote(); note.StartedUpTo != 0 {
			w.Errorf("with no burst, the note is %+v", note)
		}
		r.submit(locking("web"))
		behind := r.submit(locking("web"))
		last := other.submitMany(300, free())[299]
		other.HearLeader(new(r.OwnNote()))
		r.store.lag()
		unseen := other.submit(free())
		other.HearLeader(new(r.OwnNote()))

		w.wantStatus(Queued, last)
		if job := other.get(last); job.Status != Running || job.StartedAt.IsZero() {
			w.Errorf("it shows as %+v", job)
		}
		queued, running := other.List(Filter{Statuses: []Status{Queued}}).Items, other.List(Filter{Statuses: []Status{Running}}).Items
		if len(queued) != 2 || queued[0].ID != unseen || queued[1].ID != behind || len(running) != 302 {
			w.Errorf("%d show as queued, and %d as running", len(queued), len(running))
		}
		r.resign()
		other.cancel(last)
		w.wantStatus(Queued, last) // What is only shown is never stored.
	})
}

func TestABurstInOneNamespaceDoesNotHoldUpTheProgressOfAnother(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		noisy := r.submitMany(600, in("noisy", free()))
		quiet := r.submit(free())
		pass(maxProgressDelay + 100*time.Millisecond)
		w.wantStatus(Running, quiet)
		w.wantStatus(Queued, noisy[599])
	})
}
