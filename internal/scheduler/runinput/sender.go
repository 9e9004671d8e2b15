// Package runinput passes a caller's input to the command of a run, on any replica, and keeps none of it.
//
// The node closes a command's input when the attach ends, for whatever reason, and the command cannot
// tell that from the input's true end. So each step is marked on the pod, and the verdict goes by that mark.
package runinput

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"

	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/observe"
)

// Errors that callers tell apart with errors.Is.
var (
	// ErrNotWanted means that the run has its input already, takes none, or has ended.
	ErrNotWanted = errors.New("the run does not wait for input")
	// ErrCutShort means that the input could not be read to its end.
	ErrCutShort = errors.New("the input did not arrive whole")
	// ErrNotDelivered means that podsvc could not pass the input on.
	ErrNotDelivered = errors.New("the input could not be passed on to the command")

	errEnded = fmt.Errorf("%w: it has ended", ErrNotWanted)
)

// Client calls the API server. *kube.AttachingClient is one.
type Client interface {
	CoreV1() typedcorev1.CoreV1Interface
	Attach(ctx context.Context, namespace, pod, container string, streams remotecommand.StreamOptions) error
}

// Jobs reads jobs. *jobs.Service is one.
type Jobs interface {
	Await(ctx context.Context, id string, until func(*jobs.Record) bool) (*jobs.Record, error)
}

// Sender sends runs their input.
type Sender struct {
	Client Client
	Cache  *observe.Cache
	Jobs   Jobs
	// PodOf returns the pod of an unfinished run, or nil if the job has not stored one yet.
	PodOf func(*jobs.Record) *snapshot.PodRef
}

// SendInput gives a run's command its input once it has started, and returns when the node has taken all of it.
// An error before the first byte leaves the run open to another call. After that byte, an
// error or the end of ctx stops the command. Closing input must end a Read that is waiting.
func (s Sender) SendInput(ctx context.Context, id string, input io.ReadCloser) error {
	record, err := s.Jobs.Await(ctx, id, func(record *jobs.Record) bool { return s.PodOf(record) != nil })
	switch {
	case err != nil:
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case record.Status.Finished():
		return errEnded
	}
	target := &pod{client: s.Client, cache: s.Cache, namespace: record.Namespace, ref: *s.PodOf(record), sender: rand.Text()}
	if _, err := target.getIfWaiting(ctx); err != nil {
		return err
	}

	// The command must be stopped before the attach ends, so that lasts as long as the job, whatever becomes of ctx.
	jobCtx, endJob := context.WithCancel(context.WithoutCancel(ctx))
	defer endJob()
	go func() {
		defer endJob()
		_, _ = s.Jobs.Await(jobCtx, id, func(*jobs.Record) bool { return false }) // A job whose record is gone has ended too.
	}()
	defer context.AfterFunc(ctx, func() { _ = input.Close() })()
	defer context.AfterFunc(jobCtx, func() { _ = input.Close() })()

	buffered := bufio.NewReader(input)
	_, err = buffered.Peek(1)
	switch {
	case jobCtx.Err() != nil:
		return errEnded
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, io.EOF):
		return target.deliverNothing(jobCtx)
	case err != nil:
		return fmt.Errorf("%w: %w", ErrCutShort, err)
	default:
		return target.deliver(ctx, jobCtx, buffered, input)
	}
}
