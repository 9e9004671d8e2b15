package jobs

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"
)

// listener reads a replica's changes in the background.
type listener struct {
	mu       sync.Mutex
	seen     []string
	position uint64
	stop     func()
}

func (r *replica) listen(filter Filter, after *uint64, resume <-chan struct{}) *listener {
	l := &listener{}
	l.stop = r.w.background(func(ctx context.Context) {
		for change := range r.Changes(ctx, filter, after) {
			l.mu.Lock()
			if l.position = change.Position; change.Job != nil {
				l.seen = append(l.seen, change.Job.Target+" "+string(change.Job.Status)+" "+change.Job.Stage)
			}
			l.mu.Unlock()
			if resume != nil && change.Job != nil {
				<-resume
			}
		}
	})
	pass(time.Second)
	return l
}

// want checks what the listener has heard since it was last asked.
func (l *listener) want(w *world, want ...string) {
	w.Helper()
	pass(5 * time.Second)
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Equal(l.seen, want) {
		w.Errorf("it has heard %q, want %q", l.seen, want)
	}
	l.seen = nil
}

func TestChangesTellOfEachStatusAndStageOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		r.succeed(r.submit(locking("over")))
		web := r.submit(locking("web"))
		pass(5 * time.Second)
		l := w.follower().listen(Filter{Visible: func(namespace string) bool { return namespace == "shop" }}, nil, nil)
		l.want(w, "web running queued")

		r.submit(in("hidden", locking("hidden")))
		r.job(web).Logf(Info, "this is no change")
		l.want(w)
		r.job(web).SetStage("pulling")
		l.want(w, "web running pulling")
		r.submit(locking("worker"))
		l.want(w, "worker queued queued", "worker running queued")
		r.succeed(web)
		l.want(w, "web succeeded pulling")
	})
}

func TestNoEndIsMissedAcrossReplicas(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		r.succeed(r.submit(locking("before")))
		first := r.listen(Filter{}, nil, nil)
		first.stop() // It has heard of no job, only of its position.
		r.succeed(r.submit(locking("missed")))
		r.submit(locking("open"))
		pass(5 * time.Second)
		w.follower().listen(Filter{}, &first.position, nil).want(w, "missed succeeded queued", "open running queued")

		// A position from before a restore of the store says nothing.
		w.follower().listen(Filter{}, new(uint64(1e9)), nil).want(w, "before succeeded queued", "missed succeeded queued", "open running queued")
	})
}

func TestAListenerThatStallsDelaysNoJobAndMissesNoEnd(t *testing.T) {
	inWorld(t, func(w *world) {
		const count = journalLength/2 + 10
		r, resume := w.leaderWith(succeedAtOnce), make(chan struct{})
		l := r.listen(Filter{Statuses: []Status{Succeeded}}, nil, resume)
		r.submit(free())
		pass(time.Second)
		w.wantStatus(Succeeded, r.submitMany(count, free())...)
		close(resume)
		l.want(w, slices.Repeat([]string{" succeeded queued"}, 1+count)...)
	})
}

func TestTheHolderOfALockIsTheJobThatRunsWithIt(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		web, all := r.submit(locking("web")), r.submit(locking(""))
		pass(time.Second)
		if holder := r.Holder("shop", Lock{Name: "web"}); holder.ID != web || r.Holder("shop", Lock{Name: "worker"}) != nil {
			w.Errorf("web's holder is %+v, and worker must have none", holder)
		}
		r.succeed(web)
		pass(time.Second)
		if holder := r.Holder("shop", Lock{Name: "worker"}); holder.ID != all {
			w.Errorf("worker's holder is %+v", holder)
		}
	})
}
