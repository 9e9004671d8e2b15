package jobs

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// chatter changes its job's progress ten times a second until it is canceled.
func chatter(ctx context.Context, job *Job) (string, error) {
	for ready := 0; ; ready++ {
		job.SetProgress(Progress{Ready: ready})
		select {
		case <-time.After(100 * time.Millisecond):
		case <-job.Canceled().Done():
			job.Decide(Canceled, nil)
			return "done", nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

func TestProgressIsWrittenAtMostOnceASecond(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leaderWith(chatter)
		r.store.fail(w.first(3, "update", slowAnswer))
		id := r.submit(free())
		pass(20 * time.Second)
		writes := r.store.made("update")
		for i := 1; i < len(writes); i++ {
			if gap := writes[i].Sub(writes[i-1]); gap < time.Second {
				w.Errorf("write %d came after %s", i, gap)
			}
		}
		if ready := w.read(id).Progress.Ready; ready < 190 {
			w.Errorf("the stored progress is %d, over a second behind 200", ready)
		}
	})
}

func TestLastChangeIsStoredThoughItFallsDuringAWrite(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		r.store.fail(w.first(1, "update", slowAnswer))
		id := r.submit(free())
		pass(time.Second)
		r.job(id).Logf(Info, "late")
		pass(5 * time.Second)
		if got := messages(w.read(id)); !slices.Contains(got, "late") {
			w.Errorf("the log is %q", got)
		}
	})
}

func TestVerdictsBypassTheLimitOnAllProgress(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.follower()
		r.script = chatter
		var last string
		for range 3 * progressWritesPerSecond {
			last = r.submit(free())
		}
		r.lead()
		if pass(maxProgressDelay - time.Millisecond); len(r.store.made("update")) > 0 {
			w.Error("a crowd of jobs writes its progress at once")
		}
		pass(2 * time.Second)
		if writes := len(r.store.made("update")); writes < 2*progressWritesPerSecond || writes > 2.5*progressWritesPerSecond {
			w.Errorf("%d writes in two seconds", writes)
		}
		r.cancel(last)
		w.wantStatus(Canceled, last)
	})
}

func TestReadersSeeALineOnlyOnceItIsStored(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		id := r.submit(free())
		r.store.fail(always(outage))
		r.succeed(id)
		pass(time.Hour)
		if record := r.get(id); record.Log != nil || record.Status.Finished() {
			w.Errorf("during the outage the job reads %+v", record)
		}
		r.store.fail(nil)
		pass(5 * time.Second)
		w.wantStatus(Succeeded, id)
		r.wantStarted(id)
	})
}

func TestCheckpointEndsWithItsContextAndCanBeRepeated(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		id := r.submit(free())
		r.store.fail(always(outage))
		pass(time.Second) // A progress write is now stuck.
		job := r.job(id)
		job.SetState([]byte("1"))
		ctx, cancel := context.WithTimeout(w.Context(), time.Minute)
		defer cancel()
		w.wantError(job.Checkpoint(ctx), context.DeadlineExceeded)

		r.store.fail(nil)
		w.wantError(job.Checkpoint(w.Context()), nil)
		if state := string(w.read(id).State); state != "1" {
			w.Errorf("the stored state is %q", state)
		}
	})
}

func TestWriteKeepsACancelThatTheFeedHasNotShown(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		id := r.submit(free())
		r.store.lag()
		w.follower().cancel(id)
		pass(time.Second)
		w.wantStatus(Canceled, id)
		r.wantStarted(id)
	})
}

func TestWriteBacksOffFromAConflictThatPersists(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leaderWith(succeedAtOnce)
		r.store.fail(w.first(30, "update", falseConflict))
		id := r.submit(free())
		pass(10 * time.Second)
		w.wantStatus(Queued, id)
		pass(2 * time.Minute)
		w.wantStatus(Succeeded, id)
	})
}

func TestAJobThatAnotherRunnerHasWrittenStartsOverFromItsRecord(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		id := r.submit(free())
		pass(time.Second)
		late := w.read(id)
		late.WriteID, late.Log = "an earlier leader's", appendLine(late.Log, Info, "landed late")
		w.overwrite(id, encoded(late))

		r.job(id).Logf(Info, "rests on the past")
		pass(5 * time.Second)
		r.wantStarted(id, id)
		r.succeed(id)
		if got := messages(w.read(id)); !slices.Equal(got, []string{"waiting", "landed late", "done"}) {
			w.Errorf("the log is %q", got)
		}
	})
}

func TestNoJobIsLostOrRunOutOfTurnUnderFaultsAndTakeovers(t *testing.T) {
	const count, steps = 8, 3
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			inWorld(t, func(w *world) {
				var ids []string
				script := func(ctx context.Context, job *Job) (string, error) {
					if at := slices.Index(ids, job.Record().ID); w.read(ids[at]).Status.Finished() || at > 0 && w.read(ids[at-1]).Status != Succeeded {
						w.Errorf("job %d runs again, or out of turn", at)
					}
					for step := range steps {
						job.Logf(Info, "step %d", step)
						if err := job.Checkpoint(ctx); err != nil {
							return "", err
						}
						time.Sleep(400 * time.Millisecond)
					}
					return succeedAtOnce(ctx, job)
				}
				replicas := []*replica{w.follower(), w.follower()}
				for i := range count {
					ids = append(ids, replicas[i%2].submit(locking("web")))
				}
				luck, faults := rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, 1))
				for _, r := range replicas {
					r.script = script
					r.store.fail(func(verb string) fault {
						f := []fault{noFault, noFault, noFault, outage, lostAnswer, slowAnswer, falseConflict}[faults.IntN(7)]
						if f == falseConflict && verb != "update" {
							return outage
						}
						return f
					})
				}
				for range 20 {
					r := replicas[luck.IntN(2)]
					[]func(){r.store.lag, r.store.catchUp, r.store.catchUpByList}[luck.IntN(3)]()
					r.lead()
					pass(time.Duration(luck.IntN(4000)) * time.Millisecond)
					r.resign()
				}
				replicas[0].lead()
				pass(10 * time.Minute)

				w.wantStatus(Succeeded, ids...)
				for _, id := range ids {
					if got := messages(w.read(id)); !slices.Equal(got, []string{"step 0", "step 1", "step 2", "done"}) {
						w.Errorf("the log is %q", got)
					}
				}
				counted := slices.Sorted(slices.Values(slices.Concat(replicas[0].seen().counted, replicas[1].seen().counted)))
				if len(slices.Compact(slices.Clone(counted))) != len(counted) {
					w.Errorf("a job was counted twice: %v", counted)
				}
			})
		})
	}
}
