package jobs

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"

	"go.uber.org/zap"

	"github.com/podsvc/podsvc/internal/retry"
)

// errNothingToRun stops a runner whose job has finished, or whose record can no longer be read.
var errNothingToRun = errors.New("the job is no longer there to be run")

// runner is the goroutine of one attempt at one job.
type runner struct {
	*term
	id, uid string
	// stop ends the attempt, and leaves the job without a verdict.
	stop context.CancelCauseFunc
	// canceled is closed, by cancel, to ask the executor to end the job as canceled.
	canceled   chan struct{}
	cancelOnce sync.Once
	// backoff is passed on from one attempt to the next.
	backoff retry.Backoff
}

func (r *runner) cancel() { r.cancelOnce.Do(func() { close(r.canceled) }) }

// run makes the attempt. If that fails, as when another runner has written the record
// meanwhile, it pauses before it returns, since the term then starts the next at once.
func (r *runner) run(ctx context.Context) {
	err := r.attempt(ctx)
	r.stop(nil)
	if err == nil || r.current() == nil || r.backoff.Sleep(r.ctx) != nil {
		return
	}
	if errors.Is(err, ErrUnavailable) {
		r.warnUnavailable(err)
	} else {
		r.Log.Warn("taking a job up again from its record", zap.String("job_id", r.id), zap.Error(err))
	}
}

// current returns the job's record, or nil if nothing is left to run.
func (r *runner) current() *Record {
	if record := r.index.get(r.id).Record; record != nil && record.UID == r.uid && record.runnable() {
		return record
	}
	return nil
}

func (r *runner) attempt(ctx context.Context) error {
	if cached := r.current(); cached != nil {
		if err := r.confirmUnfinished(ctx, cached); err != nil {
			return err
		}
	}
	record := r.current()
	if record == nil {
		return nil
	}
	if record.CanceledBy != "" {
		r.cancel()
	}

	job := r.newJob(ctx, record)
	defer job.writer.close()

	closing := "canceled before its turn came"
	if job.resumed || r.waitForTurn(ctx, record) {
		closing = r.execute(ctx, job)
	} else if ctx.Err() == nil {
		job.Decide(Canceled, nil)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return r.finish(ctx, job, closing)
}

func (r *runner) newJob(ctx context.Context, record *Record) *Job {
	job := &Job{draft: *record, resumed: record.Status == Running, canceled: r.canceled}
	// The draft appends to its log, and must not write into the shared record's.
	job.draft.Log = slices.Clip(record.Log)
	job.writer = newWriter(ctx, r.stop, r.term, record, job.Record)
	return job
}

// waitForTurn waits until no job is ahead, and returns false if the job was
// canceled or stopped first. A canceled job whose turn it is still goes to the
// executor, since an earlier leader may have acted on it without a trace.
func (r *runner) waitForTurn(ctx context.Context, record *Record) bool {
	r.Observer.Active(record.Kind, Queued, +1)
	defer r.Observer.Active(record.Kind, Queued, -1)

	if record.Supersede && record.Lock != nil && record.CanceledBy == "" {
		r.supersede(ctx, record)
	}
	for {
		ahead := r.index.directlyAhead(record)
		if ahead == "" {
			return ctx.Err() == nil
		}
		if !r.waitUntilNotAhead(ctx, ahead, record.Order) {
			return false
		}
	}
}

// waitUntilNotAhead waits until the job with this id has finished, is gone, or no longer
// comes before order. It returns false if this job is canceled or stopped first.
func (r *runner) waitUntilNotAhead(ctx context.Context, id string, order uint64) bool {
	w, stop := r.index.watch(id)
	defer stop()
	for other := r.index.get(id).Record; other != nil && other.runnable() && other.Order < order; {
		select {
		case other = <-w.updates:
		case <-r.canceled:
			return false
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// supersede cancels the jobs ahead, nearest first, so that none of them starts
// because the one before it has stopped.
func (r *runner) supersede(ctx context.Context, record *Record) {
	for _, ahead := range r.index.ahead(record.Namespace, *record.Lock, record.Order) {
		r.markSuperseded(ahead.ID)
		// The error can be ignored: outages are retried, and any other means that nothing is left to cancel.
		_, _ = retryWhileUnavailable(ctx, func(ctx context.Context) (*Record, error) {
			return r.Cancel(ctx, ahead.ID, "job "+record.ID+", which supersedes it")
		})
	}
}

func (r *runner) execute(ctx context.Context, job *Job) string {
	kind := job.Record().Kind
	r.Observer.Active(kind, Running, +1)
	defer r.Observer.Active(kind, Running, -1)

	job.edit(func(record *Record) bool {
		if record.Status == Running {
			return false
		}
		record.Status, record.StartedAt = Running, timestamp()
		return true
	})

	var closing string
	err := Guard(func() (err error) {
		closing, err = r.Executor.Execute(ctx, job)
		return err
	})
	if err == nil && job.Record().Verdict == nil {
		err = errors.New("the executor returned without a verdict")
	}
	if err != nil && ctx.Err() == nil {
		job.Fault(err)
		return "podsvc could not complete the job; its own log has the details, under the job's id"
	}
	return closing
}

// finish stores the final record, which holds neither input nor state.
func (r *runner) finish(ctx context.Context, job *Job, closing string) error {
	var canceledBy string
	if current := r.index.get(r.id).Record; current != nil {
		canceledBy = current.CanceledBy
	}
	job.edit(func(record *Record) bool {
		level := Info
		switch record.Verdict.Status {
		case Failed:
			level = Error
		case Canceled:
			level, closing = Warning, fmt.Sprintf("%s (asked for by %s)", closing, canceledBy)
		}
		record.FinishedAt = timestamp()
		record.enterStage(record.Verdict.Stage, record.FinishedAt)
		record.Log = appendLine(record.Log, level, closing)
		record.Status, record.Progress.BlockedBy = record.Verdict.Status, Blocker{}
		// Only the input and the state can call for a later format.
		record.Input, record.State, record.Verdict, record.Format = nil, nil, nil, 0
		return true
	})
	if err := job.Checkpoint(ctx); err != nil {
		return err
	}
	record := job.Record()
	fields := []zap.Field{zap.String("status", string(record.Status))}
	if record.Error != nil {
		fields = append(fields, zap.String("reason", record.Error.Reason))
	}
	job.Logger().Info("job finished", fields...)
	return nil
}

// Guard calls work, and turns a panic in it into an error with the stack.
func Guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}

// Fault logs an error of podsvc's own and, unless the job has its verdict,
// fails it as Internal. The error's text stays out of the record.
func (j *Job) Fault(err error) {
	j.Logger().Error("a job hit a fault of podsvc's own", zap.Error(err))
	j.Decide(Failed, &Failure{
		Reason:  ReasonInternal,
		Message: "podsvc hit a fault of its own",
		Hint:    "Search podsvc's log for this job's id, and report what it says. The job may have been carried out in part.",
	})
}
