package jobs

import (
	"testing"
	"time"
)

func TestAJobThatTheLeaderCouldNotRunIsRefusedAndNotStored(t *testing.T) {
	inWorld(t, func(w *world) {
		r, newer := w.follower(), keyed("k")
		newer.Format = 2
		_, _, err := r.Submit(w.Context(), newer)
		w.wantError(err, ErrUnavailable)

		old := &LeaderNote{Formats: []int{1}}
		r.HearLeader(old)
		_, _, err = r.Submit(w.Context(), newer)
		if w.wantError(err, ErrOldLeader); w.count() != 0 {
			w.Error("it was stored")
		}
		r.submit(free())

		r.HearLeader(new(r.OwnNote()))
		id := r.submit(newer)
		if r.HearLeader(old); r.submit(newer) != id {
			w.Error("a repeat got another job")
		}
	})
}

func TestOnlyAFormatThatTheCheckpointHasRaisedEndsWithTheJob(t *testing.T) {
	inWorld(t, func(w *world) {
		r, newer := w.leader(), free()
		r.HearLeader(nil)
		newer.Format = 2
		for id, want := range map[string]int{r.submit(free()): 1, r.submit(newer): 2} {
			r.job(id).RequireFormat(2)
			if pass(time.Second); w.read(id).Format != 2 {
				w.Errorf("the running job is %+v", w.read(id))
			}
			if r.succeed(id); max(w.read(id).Format, 1) != want {
				w.Errorf("the finished job is %+v, want format %d", w.read(id), want)
			}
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
