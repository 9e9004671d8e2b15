package jobs

import (
	"slices"
	"testing"
	"time"
)

func (r *replica) wantAcceptedBehind(id string, want ...string) {
	r.w.Helper()
	var got []string
	for _, record := range r.job(id).AcceptedBehind() {
		got = append(got, record.ID)
	}
	if !slices.Equal(got, want) {
		r.w.Fatalf("job %s was accepted behind %v, want %v", id, got, want)
	}
}

func TestAJobKnowsWhichJobsItWasAcceptedBehind(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		r.succeed(r.submit(locking("web")))
		elsewhere := locking("web")
		elsewhere.Namespace = "blog"
		r.submit(elsewhere)
		r.submit(free())
		worker, web, all := r.submit(locking("worker")), r.submit(locking("web")), r.submit(locking(""))
		own := r.submit(locking("web"))
		r.submit(locking("web"))
		r.succeed(worker)
		r.succeed(web)
		r.succeed(all)
		r.wantAcceptedBehind(own, web, all)
	})
}

func TestANewLeaderWhoseFeedLagsKnowsWhichJobsOneWasAcceptedBehind(t *testing.T) {
	inWorld(t, func(w *world) {
		first, second := w.leader(), w.follower()
		second.store.lag()
		ahead, own := first.submit(locking("web")), first.submit(locking("web"))
		first.succeed(ahead)
		pass(time.Second)
		first.resign()

		time.AfterFunc(time.Minute, second.store.catchUp)
		second.lead().wantAcceptedBehind(own, ahead)
	})
}

func TestMakingRoomDoesNotChangeWhichJobsOneWasAcceptedBehind(t *testing.T) {
	inWorld(t, func(w *world) {
		w.limits.Bytes = 10_000
		r, before := w.leader(), locking("web")
		before.IdempotencyKey = "k"
		earlier := r.submit(before)
		r.succeed(earlier)
		ahead, own := r.submit(locking("web")), r.submit(locking("web"))
		r.succeed(ahead)
		w.wantError(r.job(own).OutputKeeper("").Save(w.Context(), make([]byte, 20_000), 20_000, ""), nil)
		pass(time.Minute)

		w.wantTrimmed(true, earlier, ahead)
		r.wantAcceptedBehind(own, ahead)
		r.resign()
		w.leader().wantAcceptedBehind(own, ahead)
	})
}
