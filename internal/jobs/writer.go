package jobs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// progressDelay gathers a burst of changes into one write. A job that ends
	// within it needs no progress write at all.
	progressDelay = 250 * time.Millisecond
	// progressInterval is the least time between a job's progress writes.
	progressInterval = time.Second
)

// errStaleDraft means that another runner has written the record, so this
// runner's draft is based on an outdated version.
var errStaleDraft = errors.New("another runner has written the job's record")

// writer stores one job's draft.
type writer struct {
	term  *term
	draft func() *Record
	// ctx bounds the background writes; abort ends it, and the executor with it.
	ctx           context.Context
	abort         context.CancelCauseFunc
	id, namespace string

	// edits counts the changes to the draft, and saved those of them that are stored.
	edits, saved atomic.Uint64
	// scheduled is set from the planning of a progress write until its end.
	scheduled atomic.Bool
	lastWrite atomic.Pointer[time.Time]

	// writeLock is held for the length of a write, and guards the fields below. It is a
	// channel so that waiting for it can end with a context.
	writeLock chan struct{}
	stored    version
	attempts  int
}

// version is what a writer must know of the record that it last read or wrote.
type version struct {
	revision uint64
	writeID  string
	cancel   CancelRequest
	finished bool
}

func versionOf(record *Record) version {
	return version{revision: record.Revision, writeID: record.WriteID, cancel: record.CancelRequest, finished: record.Status.Finished()}
}

func newWriter(ctx context.Context, abort context.CancelCauseFunc, t *term, stored *Record, draft func() *Record) *writer {
	return &writer{
		term: t, draft: draft, ctx: ctx, abort: abort, id: t.id + rand.Text()[:6], namespace: stored.Namespace,
		stored: versionOf(stored), writeLock: make(chan struct{}, 1),
	}
}

// markDirty notes an edit, and sees to it that a progress write follows.
func (w *writer) markDirty() {
	w.edits.Add(1)
	w.schedule()
}

func (w *writer) dirty() bool { return w.edits.Load() != w.saved.Load() }

func (w *writer) schedule() {
	if w.scheduled.Swap(true) {
		return
	}
	delay := progressDelay
	if last := w.lastWrite.Load(); last != nil {
		delay = max(delay, progressInterval-time.Since(*last))
	}
	w.term.progress.add(w, delay)
}

// wantsWrite reports whether a progress write that has come due is still needed.
func (w *writer) wantsWrite() bool { return w.ctx.Err() == nil && w.dirty() }

func (w *writer) writeProgress() {
	if w.dirty() {
		// No retry is needed: after an error, the job has been stopped or has too much to store.
		if w.write(w.ctx) != nil {
			return
		}
		now := time.Now()
		w.lastWrite.Store(&now)
	}
	w.scheduled.Store(false)
	if w.dirty() {
		w.schedule()
	}
}

// write stores the draft if it has changed. It keeps a cancel flag that was set
// meanwhile, and aborts the job if anyone else has written the record.
func (w *writer) write(ctx context.Context) error {
	select {
	case w.writeLock <- struct{}{}:
		defer func() { <-w.writeLock }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	edits := w.edits.Load()
	if edits == w.saved.Load() || w.stored.finished {
		return nil
	}
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}

	next := w.draft()
	w.attempts++
	next.WriteID = fmt.Sprintf("%s.%d", w.id, w.attempts)
	stored, err := retryWhileUnavailable(ctx, func(ctx context.Context) (*Record, error) { return w.update(ctx, next) })
	if errors.Is(err, ErrNotFound) {
		w.term.index.markDeleted(next)
	}
	if err != nil {
		// It is up to the executor to end a job whose draft is too large. Its final record has no checkpoint.
		if ctx.Err() == nil && !errors.Is(err, ErrTooLarge) {
			w.abort(err)
		}
		return err
	}
	w.stored = versionOf(stored)
	w.saved.Store(edits)
	if stored.Status.Finished() {
		// Before readers hear of it, so that whoever saw the verdict finds it counted.
		w.term.Observer.Finished(stored)
	}
	w.term.index.putFromResponse(false, stored)
	return nil
}

// update stores next. After a conflict it reads the record, and tries again if the
// change was only a cancel request or an earlier write of this writer's own.
func (w *writer) update(ctx context.Context, next *Record) (*Record, error) {
	for {
		next.Revision, next.CancelRequest = w.stored.revision, w.stored.cancel
		stored, err := w.term.Store.Update(ctx, next)
		if !errors.Is(err, ErrConflict) {
			if errors.Is(err, ErrUnavailable) && ctx.Err() == nil {
				w.term.warnUnavailable(err)
			}
			return stored, err
		}
		live, err := w.term.Store.Get(ctx, next.ID)
		switch {
		case err != nil:
			return nil, err
		case live.Revision == next.Revision:
			return nil, errSpuriousConflict
		case live.WriteID == next.WriteID:
			return live, nil // This very write, whose answer was lost.
		case live.Damage == "" && live.UID == next.UID &&
			(live.WriteID == w.stored.writeID || strings.HasPrefix(live.WriteID, w.id)):
			w.stored = versionOf(live)
		default:
			w.term.index.putFromResponse(false, live)
			return nil, errStaleDraft
		}
	}
}

// close stops the background writes and waits for one that is under way.
func (w *writer) close() {
	w.abort(nil)
	w.writeLock <- struct{}{}
	<-w.writeLock
}
