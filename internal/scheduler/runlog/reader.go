package runlog

import (
	"context"
	"errors"
	"io"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/inspect"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

// drainTime is how long a live stream may go on after its job has finished.
const drainTime = 30 * time.Second

// Jobs reads jobs. *jobs.Service is one.
type Jobs interface {
	Get(ctx context.Context, id string) (*jobs.Record, error)
	Await(ctx context.Context, id string, until func(*jobs.Record) bool) (*jobs.Record, error)
	Output(ctx context.Context, record *jobs.Record) ([]byte, error)
}

// Reader serves a run's output: from its pod while that is there, and then as the job has stored it.
type Reader struct {
	Client kubernetes.Interface
	Cache  *watch.Cache
	Jobs   Jobs
	// PodOf returns the pod of an unfinished run, or nil if the job has not stored one yet.
	PodOf func(*jobs.Record) *snapshot.PodRef
}

// Output returns what a run has printed so far, within the bound on stored output.
func (r Reader) Output(ctx context.Context, record *jobs.Record) ([]byte, error) {
	if ref := r.PodOf(record); ref != nil && record.Output == nil {
		if pod := r.Cache.Pod(record.Namespace, ref.Name); pod != nil && pod.UID == ref.UID {
			if !hasLog(pod.Object) {
				return nil, nil
			}
			readCtx, cancel := context.WithTimeout(ctx, inspect.ReadTimeout)
			defer cancel()
			output := newExcerpt()
			err := cursorFor(record).read(readCtx, r.Client.CoreV1().Pods(record.Namespace), *ref, false, output)
			if err == nil {
				return storedForm(output), nil
			}
			if record, _ = r.Jobs.Get(ctx, record.ID); record == nil || record.Output == nil {
				return nil, inspect.ReadError(err)
			}
		}
	}
	stored, err := r.Jobs.Output(ctx, record)
	if errors.Is(err, jobs.ErrOutputDropped) {
		return droppedNote(record.Output.Printed, 0), nil
	}
	return stored, err
}

// FollowOutput writes a run's output from offset on to w as it is printed, until the job has
// finished or ctx ends. It reads from the kubelet for itself, so it works on any
// replica and a slow w holds up no job.
func (r Reader) FollowOutput(ctx context.Context, id string, offset int64, w io.Writer) error {
	record, err := r.Jobs.Await(ctx, id, func(record *jobs.Record) bool { return r.PodOf(record) != nil })
	if err != nil {
		return err
	}
	sent := &countingWriter{Writer: w, count: offset, skip: offset}
	if ref := r.PodOf(record); ref != nil && record.Output == nil {
		if record, err = r.followLive(ctx, record, ref, sent); err != nil {
			return err
		}
	} else if record, err = r.Jobs.Await(ctx, id, never); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if record.Output == nil || sent.count >= record.Output.Printed {
		return nil
	}
	stored, err := r.Jobs.Output(ctx, record)
	switch {
	case errors.Is(err, jobs.ErrOutputDropped):
		_, err = w.Write(droppedNote(record.Output.Printed, sent.count))
	case err == nil:
		_, err = w.Write(unsent(stored, record.Output.Printed, sent.count))
	}
	return err
}

// followLive copies the pod's log until the job has finished, and returns the job's record.
func (r Reader) followLive(ctx context.Context, record *jobs.Record, ref *snapshot.PodRef, w *countingWriter) (*jobs.Record, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	namespace, position, finished := record.Namespace, cursorFor(record), make(chan struct{})
	var err error
	go func() {
		record, err = r.Jobs.Await(ctx, record.ID, never)
		close(finished)
		select {
		case <-ctx.Done():
		case <-time.After(drainTime):
			cancel()
		}
	}()

	view := r.Cache.Open(watch.Selector{Namespace: namespace, Pod: ref.Name})
	defer view.Close()
	for {
		pod := view.Sync().Pods[ref.UID]
		changed, again := view.Changed(), (<-chan time.Time)(nil)
		if pod != nil && hasLog(pod.Object) {
			// What this misses, the next read or the stored output has.
			_ = position.read(ctx, r.Client.CoreV1().Pods(namespace), *ref, true, w)
			changed, again = nil, time.After(refollowPause)
		}
		if w.err != nil {
			return nil, w.err
		}
		select {
		case <-finished:
			return record, err
		case <-changed:
		case <-again:
		}
	}
}

// cursorFor returns a cursor that notes it if the node no longer has the start of a run's output.
func cursorFor(record *jobs.Record) *cursor {
	began := record.FirstOutputAt
	return &cursor{onFirstLine: func(at time.Time) bool { return began.IsZero() || !at.After(began) }}
}

func never(*jobs.Record) bool { return false }

// countingWriter drops the first skip bytes, and adds the others to count.
type countingWriter struct {
	io.Writer
	count, skip int64
	err         error
}

func (w *countingWriter) Write(p []byte) (int, error) {
	skipped := int(min(w.skip, int64(len(p))))
	if w.skip -= int64(skipped); skipped == len(p) {
		return skipped, nil
	}
	var n int
	n, w.err = w.Writer.Write(p[skipped:])
	w.count += int64(n)
	return skipped + n, w.err
}
