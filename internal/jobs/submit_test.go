package jobs

import (
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
)

func TestJobIsStoredBeforeItIsAccepted(t *testing.T) {
	inWorld(t, func(w *world) {
		record, replayed, err := w.follower().Submit(w.Context(), locking("web"))
		w.wantError(err, nil)
		stored := w.read(record.ID)
		if replayed || stored == nil || stored.Status != Queued || stored.Stage != StageQueued || stored.CreatedBy != "ann" {
			w.Errorf("replayed is %t and the store has %+v", replayed, stored)
		}
		if version := uuid.MustParse(record.ID).Version(); version != 7 {
			w.Errorf("the id is a UUID of version %d", version)
		}
	})
}

func TestSubmitGivesUpOnAnOutageAfterFiveSeconds(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.follower()
		r.store.fail(always(outage))
		began := time.Now()
		_, _, err := r.Submit(w.Context(), free())
		w.wantError(err, ErrUnavailable)
		if took := time.Since(began); took != 5*time.Second || len(r.index.usage.admissions) != 0 {
			w.Errorf("took %s and left admissions %v", took, r.index.usage.admissions)
		}
	})
}

func TestCreateWhoseAnswerWasLostMakesOneJob(t *testing.T) {
	for _, submission := range []Submission{free(), keyed("k")} {
		inWorld(t, func(w *world) {
			r := w.leader()
			r.store.fail(w.first(1, "create", lostAnswer))
			record, replayed, err := r.Submit(w.Context(), submission)
			w.wantError(err, nil)
			if replayed || w.count() != 1 {
				w.Errorf("replayed is %t, with %d jobs", replayed, w.count())
			}
			r.wantStarted(record.ID)
		})
	}
}

func TestSameKeyGivesSameJobOnAnyReplica(t *testing.T) {
	inWorld(t, func(w *world) {
		r, lagging := w.leaderWith(succeedAtOnce), w.follower()
		lagging.store.lag()
		id := r.submit(keyed("k"))
		pass(time.Second)
		for _, each := range []*replica{r, lagging, w.follower()} {
			record, replayed, err := each.Submit(w.Context(), keyed("k"))
			w.wantError(err, nil)
			if !replayed || record.ID != id || record.Status != Succeeded {
				w.Errorf("replayed is %t for %+v", replayed, record)
			}
		}
		r.wantStarted(id)

		if record, err := r.Replay(w.Context(), "ann", "shop", "k"); err != nil || record.ID != id {
			w.Errorf("Replay gave %+v, %v", record, err)
		}
		_, err := r.Replay(w.Context(), "bob", "shop", "k")
		w.wantError(err, ErrNotFound)
	})
}

func TestKeyOfAnotherRequestIsRefused(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leaderWith(succeedAtOnce)
		r.submit(keyed("k"))
		otherInput, otherKind := keyed("k"), keyed("k")
		otherInput.Input, otherKind.Kind = []byte(`{}`), "create"
		for _, other := range []Submission{otherInput, otherKind} {
			_, _, err := r.Submit(w.Context(), other)
			w.wantError(err, ErrKeyReused)
		}
	})
}

func TestKeyBelongsToOneCallerAndNamespace(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.follower()
		for _, scope := range [][2]string{{"ann", "shop"}, {"bob", "shop"}, {"ann", "blog"}, {"anns", "hop"}} {
			s := keyed("k")
			s.CreatedBy, s.Namespace = scope[0], scope[1]
			r.submit(s)
		}
		if w.count() != 4 {
			w.Errorf("%d jobs, want 4", w.count())
		}
	})
}

func TestRequestsAtOnceWithOneKeyMakeOneJob(t *testing.T) {
	inWorld(t, func(w *world) {
		w.limits.Unfinished = 1
		replicas := []*replica{w.leader(), w.follower()}
		for _, r := range replicas {
			r.store.lag()
			r.store.fail(w.first(2, "create", slowAnswer))
		}
		id, fresh := keyedID("ann", "shop", "k"), make(chan bool, 4)
		var requests sync.WaitGroup
		for i := range cap(fresh) {
			requests.Go(func() {
				record, replayed, err := replicas[i%2].Submit(w.Context(), keyed("k"))
				if err != nil || record.ID != id {
					w.Errorf("got %+v, %v", record, err)
				} else if !replayed {
					fresh <- true
				}
			})
			pass(time.Millisecond)
		}
		requests.Wait()
		replicas[0].store.catchUp()
		replicas[0].wantStarted(id)
		if len(fresh) != 1 {
			w.Errorf("%d requests count as the first", len(fresh))
		}
	})
}

func TestKeyIsFreeOnceItsJobHasExpired(t *testing.T) {
	inWorld(t, func(w *world) {
		w.limits.TTL = time.Minute
		r := w.leaderWith(succeedAtOnce)
		id := r.submit(keyed("k"))
		pass(2 * time.Minute)
		if _, replayed, err := r.Submit(w.Context(), keyed("k")); err != nil || replayed {
			w.Fatalf("replayed is %t, with error %v", replayed, err)
		}
		r.wantStarted(id, id)
	})
}

func TestAFingerprintCanLeaveOutAPartOfTheInput(t *testing.T) {
	inWorld(t, func(w *world) {
		r, repeat := w.follower(), keyed("k")
		id := r.submit(repeat)
		repeat.Input = []byte(`{"secret":"hunter2","new":true}`)
		_, _, err := r.Submit(w.Context(), repeat)
		w.wantError(err, ErrKeyReused)

		repeat.Fingerprinted = keyed("k").Input
		if r.submit(repeat) != id {
			w.Error("the repeat got another job")
		}
	})
}
