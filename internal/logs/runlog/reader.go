package runlog

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/observe"
	"github.com/podsvc/podsvc/internal/status"
)

const (
	// drainTime is how long a live stream may go on after its command has ended.
	drainTime = 30 * time.Second
	// finishTime is how long the end of a run's output waits for the job, so that its reader mostly finds that finished.
	finishTime = 5 * time.Second
)

// errRestHasHole ends a stream whose rest is not stored whole. A line in place of the hole would throw its reader's offset off.
var errRestHasHole = errors.New("a part of the rest of the output is not stored")

// Jobs reads jobs. *jobs.Service is one.
type Jobs interface {
	Get(ctx context.Context, id string) (*jobs.Record, error)
	Await(ctx context.Context, id string, until func(*jobs.Record) bool) (*jobs.Record, error)
	Output(ctx context.Context, record *jobs.Record, step string) ([]byte, error)
}

// Reader serves a command's output: from its pod while that is there, and then as the job has stored it.
type Reader struct {
	Client kubernetes.Interface
	Cache  *observe.Cache
	Jobs   Jobs
	// PodOf returns the pod of an unfinished job's command, or nil if the job has not stored one yet.
	PodOf func(record *jobs.Record, step string) *snapshot.PodRef
}

// livePod returns the pod from which a command's output is to be read, or nil if there is none or the job has stored the output.
func (r Reader) livePod(record *jobs.Record, step string) *snapshot.PodRef {
	if noteOf(record, step).Output != nil {
		return nil
	}
	return r.PodOf(record, step)
}

// hasOutput reports whether a pod has a log that is its command's output. That of a console is not.
func hasOutput(ref snapshot.PodRef, pod *corev1.Pod) bool {
	return hasLog(ref.State(pod)) && !judge.IsConsole(pod)
}

// Output returns what a command has printed so far, within the bound on stored output.
func (r Reader) Output(ctx context.Context, record *jobs.Record, step string) ([]byte, error) {
	if ref := r.livePod(record, step); ref != nil {
		if pod := r.Cache.Pod(record.Namespace, ref.Name); pod != nil && pod.UID == ref.UID {
			if !hasOutput(*ref, pod.Object) {
				return nil, nil
			}
			readCtx, cancel := context.WithTimeout(ctx, status.ReadTimeout)
			defer cancel()
			output := newExcerpt()
			err := cursorFor(noteOf(record, step), output, func() {}).read(readCtx, r.Client.CoreV1().Pods(record.Namespace), *ref, false)
			if err == nil {
				return storedForm(output), nil
			}
			record, _ = r.Jobs.Get(ctx, record.ID)
			if record == nil || noteOf(record, step).Output == nil {
				return nil, status.ReadError(err)
			}
		}
	}
	return r.Rest(ctx, record, step, 0)
}

// FollowOutput writes a command's output from offset on to w as it is printed, until the command
// has ended or ctx ends. It reads from the kubelet for itself, so it works on any
// replica and a slow w holds up no job.
func (r Reader) FollowOutput(ctx context.Context, id, step string, offset int64, w io.Writer) error {
	record, err := r.Jobs.Await(ctx, id, func(record *jobs.Record) bool { return r.PodOf(record, step) != nil || Ended(record, step) })
	if err != nil {
		return err
	}
	sent := &countingWriter{Writer: w, count: offset, skip: offset}
	if ref := r.livePod(record, step); ref != nil {
		record, err = r.followLive(ctx, record, step, ref, sent)
	} else {
		record, err = r.awaitEnd(ctx, id, step)
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if err := r.sendRest(ctx, record, step, sent); err != nil || step != "" {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, finishTime)
	defer cancel()
	_, _ = r.Jobs.Await(ctx, id, func(*jobs.Record) bool { return false }) // The output is complete either way.
	return nil
}

func (r Reader) awaitEnd(ctx context.Context, id, step string) (*jobs.Record, error) {
	return r.Jobs.Await(ctx, id, func(record *jobs.Record) bool { return Ended(record, step) })
}

// sendRest writes what the stored output has beyond what was sent.
func (r Reader) sendRest(ctx context.Context, record *jobs.Record, step string, sent *countingWriter) error {
	rest, err := r.Rest(ctx, record, step, sent.count)
	if err != nil || len(rest) == 0 {
		return err
	}
	if int64(len(rest)) != noteOf(record, step).Output.Printed-sent.count {
		return errRestHasHole
	}
	_, err = sent.Writer.Write(rest)
	return err
}

// followLive copies the pod's log until the command has ended, and returns the job's record.
func (r Reader) followLive(ctx context.Context, record *jobs.Record, step string, ref *snapshot.PodRef, w *countingWriter) (*jobs.Record, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// An offset cannot be found in a log whose start is gone. That leaves the stored output.
	readCtx, stopReading := context.WithCancel(ctx)
	defer stopReading()
	position := cursorFor(noteOf(record, step), w, func() {
		if w.skip > 0 {
			w.skip = math.MaxInt64
			stopReading()
		}
	})
	namespace, ended := record.Namespace, make(chan struct{})
	var err error
	go func() {
		record, err = r.awaitEnd(ctx, record.ID, step)
		close(ended)
		select {
		case <-ctx.Done():
		case <-time.After(drainTime):
			cancel()
		}
	}()

	view := r.Cache.Open(observe.Selector{Namespace: namespace, Pod: ref.Name})
	defer view.Close()
	for {
		pod := view.Sync().Pods[ref.UID]
		changed, again := view.Changed(), (<-chan time.Time)(nil)
		if pod != nil && hasOutput(*ref, pod.Object) && readCtx.Err() == nil {
			// What this misses, the next read or the stored output has.
			_ = position.read(readCtx, r.Client.CoreV1().Pods(namespace), *ref, true)
			changed, again = nil, time.After(refollowPause)
		}
		if w.err != nil {
			return nil, w.err
		}
		select {
		case <-ended:
			return record, err
		case <-changed:
		case <-again:
		}
	}
}

// cursorFor returns a cursor that notes it, after a call of startIsGone, if the node no longer has the start of a run's output.
func cursorFor(note jobs.OutputNote, w io.Writer, startIsGone func()) *cursor {
	began := note.FirstOutputAt
	return newCursor(w, func(at time.Time) bool {
		isStart := began.IsZero() || !at.After(began)
		if !isStart {
			startIsGone()
		}
		return isStart
	})
}

// countingWriter drops the first skip bytes, and adds the others to count.
type countingWriter struct {
	io.Writer
	count, skip int64
	err         error
}

func (w *countingWriter) Write(p []byte) (int, error) {
	skipped := int(min(w.skip, int64(len(p))))
	w.skip -= int64(skipped)
	if skipped == len(p) {
		return skipped, nil
	}
	var n int
	n, w.err = w.Writer.Write(p[skipped:])
	w.count += int64(n)
	return skipped + n, w.err
}
