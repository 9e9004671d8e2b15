package jobs

import (
	"context"
	"testing"
	"time"
)

func TestAnOutputThatIsRefusedIsGivenUpButAnOutageIsWaitedOut(t *testing.T) {
	for name, refusedAlone := range map[string]bool{"refused": true, "outage": false} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				r := w.leader()
				job, saved := r.job(r.submit(free())), make(chan error, 1)
				r.store.fail(func(verb string) fault {
					if refusedAlone && verb != "put output" {
						return noFault
					}
					return outage
				})
				go func() { saved <- job.OutputKeeper("").Save(w.Context(), []byte("done"), 4, "") }()
				pass(time.Hour)
				r.store.fail(nil)
				if err := <-saved; refusedAlone {
					w.wantError(err, ErrOutputRefused)
				} else if w.wantError(err, nil); job.Record().Output.Stored != 4 {
					w.Errorf("the record has %+v", job.Record().Output)
				}
			})
		})
	}
}

func TestLargeInputsAreHandedOutInTurn(t *testing.T) {
	inWorld(t, func(w *world) {
		const size, atOnce = maxLargeInputBytes / 8, 8
		w.claimedInputSize = size
		r, inHand := w.follower(), map[string]bool{}
		r.script = func(ctx context.Context, job *Job) (string, error) {
			if _, err := job.Input(ctx); err != nil {
				return "", err
			}
			r.locked(func() { inHand[job.Record().ID] = true })
			return r.waitForTest(ctx, job)
		}
		r.lead()
		ids := r.submitMany(atOnce+4, in("noisy", free()))
		wantInHand := func(id string, want bool) {
			w.Helper()
			pass(time.Second)
			r.locked(func() {
				if inHand[id] != want {
					w.Errorf("job %s has its input: %t", id, !want)
				}
			})
		}
		wantInHand(ids[atOnce-1], true)
		wantInHand(ids[atOnce], false)

		r.job(ids[0]).DropInput()
		wantInHand(ids[atOnce], true)
		r.succeed(ids[0])
		wantInHand(ids[atOnce+1], false)
		r.succeed(ids[1])
		wantInHand(ids[atOnce+1], true)

		r.cancel(ids[atOnce+3])
		w.wantStatus(Canceled, ids[atOnce+3])
		wantInHand(r.submit(in("quiet", free())), true)

		// Under the next leader, a job that has begun does not wait, whichever others come first.
		for _, id := range ids[2 : atOnce+2] {
			r.job(id).SetDeadline(time.Now().Add(time.Hour))
		}
		r.submitMany(3*atOnce, in("noisy", free()))
		pass(time.Minute)
		r.resign()
		clear(inHand)
		r.lead()
		for _, id := range ids[2 : atOnce+2] {
			wantInHand(id, true)
		}
	})
}

func TestAJobWaitsForRoomForALargeCheckpointUntilAnotherHasEnded(t *testing.T) {
	inWorld(t, func(w *world) {
		r, reserved := w.follower(), map[string]bool{}
		r.script = func(ctx context.Context, job *Job) (string, error) {
			defer job.ReserveState(ctx, maxStateBytes/2)()
			r.locked(func() { reserved[job.Record().ID] = true })
			return r.waitForTest(ctx, job)
		}
		r.lead()
		ids := r.submitMany(4, in("noisy", free()))
		want := func(count int) {
			w.Helper()
			pass(time.Second)
			r.locked(func() {
				if len(reserved) != count {
					w.Errorf("%d jobs have gone on, want %d", len(reserved), count)
				}
			})
		}
		want(2)
		r.succeed(ids[0])
		want(3)
		r.cancel(ids[3])
		w.wantStatus(Canceled, ids[3])
	})
}
