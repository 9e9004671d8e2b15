package jobs

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/podsvc/podsvc/internal/retry"
)

// term is one unbroken time of leadership.
type term struct {
	*Service
	ctx context.Context
	// id is the prefix of the WriteID of each of the term's writes.
	id       string
	handover *handover
	progress *progressQueue
	warnings rate.Sometimes

	mu      sync.Mutex
	runners map[string]*runner
	// superseded holds, by id, a channel that is closed once a later job supersedes that job.
	// It need not be stored: a job that supersedes others does so again under each new leader.
	superseded map[string]chan struct{}
	done       sync.WaitGroup
}

// Lead runs the jobs, and removes finished ones in time, until ctx ends. It
// returns once every job has stopped, with no verdict. Call it only while this
// replica holds the lease, and after Synced.
func (s *Service) Lead(ctx context.Context) {
	s.Observer.Leading(true)
	defer s.Observer.Leading(false)

	handover := s.takeOver(ctx)
	if handover == nil {
		return
	}
	t := &term{
		Service: s, ctx: ctx, id: rand.Text()[:8], handover: handover, runners: map[string]*runner{}, superseded: map[string]chan struct{}{},
		progress: newProgressQueue(ctx),
		warnings: rate.Sometimes{Interval: 10 * time.Second},
	}
	s.term.Store(t)
	runnable := s.index.where((*Record).runnable)
	for _, record := range runnable {
		t.reconcile(record.ID)
	}
	s.Log.Info("running jobs", zap.Int("unfinished", len(runnable)))

	t.expire()

	s.term.Store(nil)
	t.mu.Lock() // After this, reconcile sees that ctx has ended and starts nothing.
	stopping := len(t.runners)
	t.mu.Unlock()
	t.done.Wait()
	s.Log.Info("stopped running jobs", zap.Int("stopping", stopping))
}

// reconcile starts, cancels or stops a job's runner, as its record now asks.
func (t *term) reconcile(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	entry, r := t.index.get(id), t.runners[id]
	switch {
	case r == nil:
		if entry.Record != nil && entry.runnable() && entry.olderJobsKnown && t.ctx.Err() == nil {
			t.start(entry.Record, retry.Backoff{})
		}
	case entry.Record == nil || entry.UID != r.uid:
		r.stop(ErrNotFound)
	case entry.Damage != "":
		r.stop(errNothingToRun)
	case entry.Revision < r.revision:
		r.stop(errWentBack)
	case entry.Status.Finished():
		// An earlier leader's final write may land late, and then the runner must stop.
		// If this term's runner finished the job, it is about to return anyway.
		if !strings.HasPrefix(entry.WriteID, t.id) {
			r.stop(errNothingToRun)
		}
	default:
		r.revision = entry.Revision
		r.heedCancel(entry.Record)
	}
}

func (t *term) start(record *Record, backoff retry.Backoff) {
	ctx, stop := context.WithCancelCause(t.ctx)
	r := &runner{term: t, id: record.ID, uid: record.UID, revision: record.Revision, stop: stop, backoff: backoff}
	r.canceled, r.cancel = context.WithCancel(context.Background())
	if len(record.Steps) > 0 {
		r.aborted, r.abort = context.WithCancel(context.Background())
	}
	t.runners[r.id] = r
	t.done.Go(func() {
		r.endAttempt(r.attempt(ctx))
		t.afterAttempt(r)
	})
}

// afterAttempt starts the next attempt if the job is still unfinished, and otherwise forgets it.
func (t *term) afterAttempt(r *runner) {
	t.mu.Lock()
	if record := r.current(); record != nil && t.ctx.Err() == nil {
		t.start(record, r.backoff)
	} else {
		delete(t.runners, r.id)
		delete(t.superseded, r.id)
	}
	t.mu.Unlock()
	// The job's idempotency key may have been used for a new job meanwhile.
	t.reconcile(r.id)
}

// warnUnavailable logs that the store is unavailable, without a line for every job.
func (t *term) warnUnavailable(err error) {
	t.warnings.Do(func() { t.Log.Warn("job records cannot be reached; retrying", zap.Error(err)) })
}
