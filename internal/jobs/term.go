package jobs

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/podsvc/podsvc/internal/retry"
)

// progressWritesPerSecond bounds the progress writes of all jobs together.
// Checkpoints and verdicts do not count against it.
const progressWritesPerSecond = 100

// term is one unbroken time of leadership.
type term struct {
	*Service
	ctx           context.Context
	progressLimit *rate.Limiter
	warnings      rate.Sometimes

	mu      sync.Mutex
	runners map[string]*runner
	done    sync.WaitGroup
}

// Lead runs the jobs, and removes finished ones in time, until ctx ends. It
// returns once every job has stopped, with no verdict. Call it only while this
// replica holds the lease, and after Synced.
func (s *Service) Lead(ctx context.Context) {
	s.Observer.Leading(true)
	defer s.Observer.Leading(false)

	var backoff retry.Backoff
	for err := s.catchUp(ctx); err != nil; err = s.catchUp(ctx) {
		if backoff.Sleep(ctx) != nil {
			return
		}
		s.Log.Warn("cannot read the unfinished jobs yet", zap.Error(err))
	}

	t := &term{
		Service: s, ctx: ctx, runners: map[string]*runner{},
		progressLimit: rate.NewLimiter(progressWritesPerSecond, progressWritesPerSecond/5),
		warnings:      rate.Sometimes{Interval: 10 * time.Second},
	}
	s.term.Store(t)
	open := s.index.where((*Record).open)
	for _, record := range open {
		t.reconcile(record.ID)
	}
	s.Log.Info("running jobs", zap.Int("unfinished", len(open)))

	t.expire()

	s.term.Store(nil)
	t.mu.Lock() // After this, reconcile sees that ctx has ended and starts nothing.
	stopping := len(t.runners)
	t.mu.Unlock()
	t.done.Wait()
	s.Log.Info("stopped running jobs", zap.Int("stopping", stopping))
}

// catchUp brings the index level with the store. The feed may lag, and a new
// leader must not run again what the last one has just finished.
func (s *Service) catchUp(ctx context.Context) error {
	believed := s.index.where((*Record).open)
	records, err := s.Store.Unfinished(ctx)
	if err != nil {
		return err
	}
	s.index.learn(true, records...)

	open := make(map[string]bool, len(records))
	for _, record := range records {
		open[record.ID] = true
	}
	for _, record := range believed {
		if open[record.ID] {
			continue
		}
		if _, err := s.fetch(ctx, record.ID); errors.Is(err, ErrNotFound) {
			s.index.forget(record)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// reconcile starts, cancels or stops a job's runner, as its record now asks.
func (t *term) reconcile(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	entry, r := t.index.get(id), t.runners[id]
	if entry.Record == nil || entry.Damage != "" {
		if r != nil {
			r.stop()
		}
		return
	}
	if !entry.open() || !entry.sequenced || t.ctx.Err() != nil {
		return
	}
	if r == nil {
		r = t.start(id)
	}
	if entry.CanceledBy != "" {
		r.cancel()
	}
}

func (t *term) start(id string) *runner {
	ctx, stop := context.WithCancel(t.ctx)
	r := &runner{term: t, id: id, stop: stop, canceled: make(chan struct{})}
	r.cancel = sync.OnceFunc(func() { close(r.canceled) })
	t.runners[id] = r
	t.done.Go(func() {
		r.run(ctx)
		stop()
		t.mu.Lock()
		delete(t.runners, id)
		t.mu.Unlock()
		// The record may be open again: mended by hand, or made anew for the same key.
		t.reconcile(id)
	})
	return r
}

// warnUnavailable logs that the store is away, without a line for every job.
func (t *term) warnUnavailable(err error) {
	t.warnings.Do(func() { t.Log.Warn("job records cannot be written; retrying", zap.Error(err)) })
}
