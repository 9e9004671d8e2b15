package jobs

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/podsvc/podsvc/internal/retry"
)

// needing is a job on the lock that takes one right.
func needing(lock, right string) Submission {
	s := locking(lock)
	s.Rights = []string{right}
	return s
}

func supersedingWith(lock string, rights ...string) Submission {
	s := needing(lock, "scale")
	s.Supersede, s.CreatedBy, s.CallerRights = true, "bob", append(rights, "scale")
	return s
}

// actUnlessCanceled is a script that notes the jobs which act, as the scheduler would: after a confirmed checkpoint.
func (r *replica) actUnlessCanceled(acted *[]string, confirm bool) *replica {
	r.script = func(ctx context.Context, job *Job) (_ string, err error) {
		select {
		case <-job.Canceled().Done():
			err = retry.ErrStopped
		default:
			if confirm {
				err = job.CheckpointAndConfirm(ctx)
			}
		}
		if errors.Is(err, retry.ErrStopped) {
			job.Decide(Canceled, nil)
			return "done", nil
		}
		if err != nil {
			return "", err
		}
		r.locked(func() { *acted = append(*acted, job.Record().ID) })
		return succeedAtOnce(ctx, job)
	}
	return r
}

func TestAJobThatWasSupersededWithNoLeaderNeverActs(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.follower()
		var superseded, later, acted []string
		for _, lock := range strings.Split("abcdefghijklmnopqrstuvwxyz", "") {
			superseded = append(superseded, r.submit(needing(lock, "deploy")), r.submit(needing(lock, "deploy")))
			later = append(later, r.submit(supersedingWith(lock, "deploy")))
		}
		r.actUnlessCanceled(&acted, false).lead()
		pass(time.Minute)
		w.wantStatus(Canceled, superseded...)
		if slices.Sort(acted); !slices.Equal(acted, slices.Sorted(slices.Values(later))) {
			w.Errorf("%d jobs acted, want the %d later ones", len(acted), len(later))
		}
	})
}

func TestAJobDoesNotActOnALaggingViewOfWhoSupersedesIt(t *testing.T) {
	inWorld(t, func(w *world) {
		var acted []string
		r, other := w.follower().actUnlessCanceled(&acted, true).lead(), w.follower()
		r.store.lag()
		first := other.submit(needing("web", "deploy"))
		later := other.submit(supersedingWith("web", "deploy"))
		r.store.feedUpTo(w.read(first).Revision)
		pass(time.Minute)
		r.store.catchUp()
		pass(time.Minute)
		w.wantStatus(Canceled, first)
		if !slices.Equal(acted, []string{later}) {
			w.Errorf("%v acted, want %s", acted, later)
		}
	})
}

func TestAJobCancelsOnlyWhatItsCallerMayAndWaitsBehindTheRest(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		deploy, restart := r.submit(needing("web", "deploy")), r.submit(needing("web", "restart"))
		later := r.submit(supersedingWith("web", "restart"))
		pass(time.Minute)
		w.wantStatus(Canceled, restart)
		r.wantExecuting(deploy)
		if log := messages(w.read(later)); len(log) != 1 || !strings.Contains(log[0], deploy+" is ahead, and the caller lacks the rights") {
			w.Errorf("the log is %q", log)
		}
		r.succeed(deploy)
		r.wantExecuting(later)
	})
}

func TestAJobThatListsNoFurtherRightsCancelsOnlyWhatItsOwnCover(t *testing.T) {
	inWorld(t, func(w *world) {
		r, later := w.leader(), supersedingWith("web")
		later.CallerRights = nil
		deploy, scale := r.submit(needing("web", "deploy")), r.submit(needing("web", "scale"))
		r.submit(later)
		r.wantExecuting(deploy)
		w.wantStatus(Canceled, scale)
	})
}

func TestAJobThatWasCanceledFirstSupersedesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.follower()
		first := r.submit(needing("web", "deploy"))
		r.cancel(r.submit(supersedingWith("web", "deploy")))
		r.lead().wantExecuting(first)
	})
}

func TestAJobsTurnWaitsForAllThatWasAcceptedBeforeIt(t *testing.T) {
	inWorld(t, func(w *world) {
		r, other := w.leader(), w.follower()
		ahead, queued := r.submit(needing("web", "restart")), r.submit(needing("web", "deploy"))
		pass(time.Second)
		r.store.lag()
		other.submit(supersedingWith("web", "deploy"))
		r.succeed(ahead)
		r.wantStarted(ahead)
		r.store.catchUp()
		w.wantStatus(Canceled, queued)
	})
}

func TestSupersedingTakesAllTheRightsOfACancel(t *testing.T) {
	inWorld(t, func(w *world) {
		r, bobs := w.leader(), needing("web", "run")
		bobs.CreatedBy = "bob"
		anothers, own := r.submit(needing("web", "run")), r.submit(bobs)
		r.submit(supersedingWith("web", "run"))
		r.wantExecuting(anothers)
		w.wantStatus(Canceled, own)

		later := r.submit(supersedingWith("web", "run", "remove"))
		w.wantStatus(Canceled, anothers)
		if record, _ := r.Get(w.Context(), anothers); record.CancelRequest != (CancelRequest{CanceledBy: "bob", SupersededBy: later}) {
			w.Errorf("the job was stopped by %+v", record.CancelRequest)
		}
	})
}
