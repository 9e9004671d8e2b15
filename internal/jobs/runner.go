package jobs

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"go.uber.org/zap"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/retry"
)

// These say why a runner was stopped. The cause for a deleted record is ErrNotFound.
var (
	errNothingToRun = errors.New("the job has finished, or its record can no longer be read")
	errWentBack     = errors.New("the job's record has gone back to an earlier version")
)

// runner is the goroutine of one attempt at one job.
type runner struct {
	*term
	id, uid string
	// revision is the newest of the record that the term has seen. The term's mutex guards it.
	revision uint64
	// stop ends the attempt, and leaves the job without a verdict.
	stop context.CancelCauseFunc
	// cancel ends canceled, which asks the executor to end the job as canceled. No call is made under that context.
	canceled context.Context
	cancel   context.CancelFunc
	// abort ends aborted along with that, unless the job is only superseded. Only a job with steps has them.
	aborted context.Context
	abort   context.CancelFunc
	// backoff is passed on from one attempt to the next.
	backoff retry.Backoff
}

// heedCancel gives the signals that a record asks for.
func (r *runner) heedCancel(record *Record) {
	if record.CanceledBy == "" {
		return
	}
	if r.aborted != nil && !record.OnlySuperseded {
		r.abort()
	}
	r.cancel()
}

// endAttempt takes an attempt's error. After one, as when another runner has written the
// record meanwhile, it pauses before it returns, since the term then starts the next at once.
func (r *runner) endAttempt(err error) {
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
	r.heedCancel(record)

	job := r.newJob(ctx, record)
	defer job.writer.close()

	var closing string
	switch {
	case record.Restored != "":
		closing = endRestored(job)
	case job.resumed || r.waitForTurn(ctx, job):
		r.stopIfAsked(ctx)
		closing = r.execute(ctx, job)
	case ctx.Err() == nil:
		job.Decide(Canceled, nil)
		closing = "canceled before its turn came"
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return r.finish(ctx, job, closing)
}

func (r *runner) newJob(ctx context.Context, record *Record) *Job {
	job := &Job{draft: *record, runner: r}
	job.Task = Task{job: job, stop: r.canceled, resumed: record.Status == Running}
	// The draft appends to its log, and must not write into the shared record's.
	job.draft.Log = slices.Clip(record.Log)
	job.writer = newWriter(ctx, r.stop, r.term, record, job.Record)
	return job
}

func (r *runner) execute(ctx context.Context, job *Job) string {
	kind := job.Record().Kind
	r.Observer.Active(kind, Running, +1)
	defer r.Observer.Active(kind, Running, -1)
	defer job.DropInput()

	job.editRecord(func(record *Record) bool {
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
		job.Decide(Failed, job.Fault(err))
		return "podsvc could not complete the job; its own log has the details, under the job's id"
	}
	return closing
}

// finish stores the final record, which holds neither input nor state.
func (r *runner) finish(ctx context.Context, job *Job, closing string) error {
	var canceledBy string
	if current := r.index.get(r.id).Record; current != nil {
		canceledBy = current.asker()
	}
	job.editRecord(func(record *Record) bool {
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
		record.Steps = finishedSteps(record.Steps)
		record.Input, record.InputSize, record.State, record.Verdict, record.CallerRights = nil, 0, nil, nil, nil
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

// Fault logs an error of podsvc's own, and returns the failure that stands for it. The error's text stays out of the record.
func (j *Job) Fault(err error) *judge.Failure {
	j.Logger().Error("a job hit a fault of podsvc's own", zap.Error(err))
	return &judge.Failure{
		Reason:  ReasonInternal,
		Message: "podsvc hit a fault of its own",
		Hint:    "Search podsvc's log for this job's id, and report what it says. The job may have been carried out in part.",
	}
}
