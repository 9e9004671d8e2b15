package scheduler

import (
	"context"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

// drainTime is how long a live stream may go on after its job has finished.
const drainTime = 30 * time.Second

// Ledger reads jobs. *jobs.Service is one.
type Ledger interface {
	Get(ctx context.Context, id string) (*jobs.Record, error)
	Await(ctx context.Context, id string, until func(*jobs.Record) bool) (*jobs.Record, error)
	Output(ctx context.Context, record *jobs.Record) ([]byte, error)
}

// Output returns what a run has printed so far, within the bound on stored output.
func (s *Scheduler) Output(ctx context.Context, ledger Ledger, record *jobs.Record) ([]byte, error) {
	if ref := runPod(record); ref != nil && record.Output == nil {
		if pod := s.cache.Pod(record.Namespace, ref.Name); pod != nil && pod.UID == ref.UID {
			if !hasRun(pod.Object) {
				return nil, nil
			}
			readCtx, cancel := context.WithTimeout(ctx, readTimeout)
			defer cancel()
			output := newOutput()
			err := new(logReader).read(readCtx, s.client.CoreV1().Pods(record.Namespace), ref, false, output)
			if err == nil {
				return output.bytes(), nil
			}
			if record, _ = ledger.Get(ctx, record.ID); record == nil || record.Output == nil {
				return nil, readError(err)
			}
		}
	}
	return ledger.Output(ctx, record)
}

// FollowOutput writes a run's output to w as it is printed, until the job has
// finished or ctx ends. It reads from the kubelet for itself, so it works on any
// replica and a slow w holds up no job.
func (s *Scheduler) FollowOutput(ctx context.Context, ledger Ledger, id string, w io.Writer) error {
	record, err := ledger.Await(ctx, id, func(r *jobs.Record) bool { return runPod(r) != nil })
	if err != nil {
		return err
	}
	sent := &countingWriter{Writer: w}
	if ref := runPod(record); ref != nil && record.Output == nil {
		if record, err = s.followLive(ctx, ledger, record, ref, sent); err != nil {
			return err
		}
	} else if record, err = ledger.Await(ctx, id, never); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if record.Output == nil || sent.count >= record.Output.Printed {
		return nil
	}
	stored, err := ledger.Output(ctx, record)
	if err == nil {
		_, err = w.Write(unsent(stored, record.Output.Printed, sent.count))
	}
	return err
}

// followLive copies the pod's log until the job has finished, and returns the job's record.
func (s *Scheduler) followLive(ctx context.Context, ledger Ledger, record *jobs.Record, ref *podRef, w *countingWriter) (*jobs.Record, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	namespace, finished := record.Namespace, make(chan struct{})
	var err error
	go func() {
		record, err = ledger.Await(ctx, record.ID, never)
		close(finished)
		select {
		case <-ctx.Done():
		case <-time.After(drainTime):
			cancel()
		}
	}()

	view := s.cache.Open(watch.Selector{Namespace: namespace, Pod: ref.Name})
	defer view.Close()
	var reader logReader
	for {
		view.Sync()
		changed, again := view.Changed(), (<-chan time.Time)(nil)
		if pod := view.Pods[ref.UID]; pod != nil && hasRun(pod.Object) {
			// What this misses, the next read or the stored output has.
			_ = reader.read(ctx, s.client.CoreV1().Pods(namespace), ref, true, w)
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

// unsent returns the part of the stored output that follows the first sent bytes of what was printed.
func unsent(stored []byte, printed, sent int64) []byte {
	size := int64(len(stored))
	switch {
	case printed <= maxOutput, sent <= outputHead:
		return stored[min(sent, size):]
	case printed-sent <= outputTail:
		return stored[max(size-(printed-sent), 0):]
	default:
		return stored[min(outputHead, size):]
	}
}

// runPod returns the pod of an unfinished run, once it is stored.
func runPod(record *jobs.Record) *podRef {
	state, _ := checkpointOf(record)
	return state.Pod
}

func never(*jobs.Record) bool { return false }

// hasRun reports whether the app's container has started, so that it has a log.
func hasRun(pod *corev1.Pod) bool {
	state := diagnose.AppState(pod)
	return state.Running != nil ||
		state.Terminated != nil && state.Terminated.Reason != "StartError" && state.Terminated.Reason != "ContainerStatusUnknown"
}

type countingWriter struct {
	io.Writer
	count int64
	err   error
}

func (w *countingWriter) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	var n int
	n, w.err = w.Writer.Write(p)
	w.count += int64(n)
	return n, w.err
}
