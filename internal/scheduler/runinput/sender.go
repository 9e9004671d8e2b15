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
	"strings"
	"sync"

	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/kube"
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

// maxUnread is how much more is read once the command has ended, in case that is all. A short
// input then counts as complete whether it comes just before or just after a command that needs none.
const maxUnread = 1 << 20

// deliver passes on an input that has a first byte. Closing source ends a Read of input.
func (p *pod) deliver(ctx, jobCtx context.Context, input io.Reader, source io.Closer) error {
	err := p.claim(jobCtx, judge.InputBegun)
	if err != nil {
		return err
	}
	stdin, feed := io.Pipe()
	attached, fed := make(chan error, 1), make(chan error, 1)
	go func() { attached <- p.attach(jobCtx, stdin) }()
	var feeding sync.WaitGroup
	feeding.Go(func() { fed <- p.feed(jobCtx, feed, input) })

	detached := false
	for pending := 2; pending > 0 && err == nil; pending-- {
		select {
		case err = <-attached:
			detached = true
			_ = feed.Close() // Nothing reads what is left.
		case err = <-fed:
		case <-ctx.Done():
			err = ErrNotDelivered
		case <-jobCtx.Done():
			err = errEnded
		}
	}
	switch {
	case err == nil:
		return p.mark(jobCtx, judge.InputDelivered)
	case jobCtx.Err() != nil:
		err = errEnded
	case ctx.Err() != nil:
		err = fmt.Errorf("%w: podsvc is shutting down", ErrNotDelivered)
	}
	if detached {
		p.giveUp(jobCtx)
	} else {
		p.stop(jobCtx)
	}
	_, _ = source.Close(), feed.Close()
	feeding.Wait()
	return err
}

// feed copies input to its end, marks it as complete, and only then closes the command's side.
func (p *pod) feed(ctx context.Context, command io.WriteCloser, input io.Reader) error {
	_, err := io.Copy(command, input)
	if errors.Is(err, io.ErrClosedPipe) {
		_, err = io.CopyN(io.Discard, input, maxUnread)
		if err == nil {
			return errEnded
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%w: %w", ErrCutShort, err)
	}
	if err := p.mark(ctx, judge.InputComplete); err != nil {
		return fmt.Errorf("%w: %w", ErrNotDelivered, err)
	}
	return command.Close()
}

// deliverNothing closes the command's input. An empty input cannot break off, so it needs no mark, and any end of the attach will do.
func (p *pod) deliverNothing(ctx context.Context) error {
	if err := p.claim(ctx, ""); err != nil {
		return err
	}
	if err := p.attach(ctx, strings.NewReader("")); errors.Is(err, kube.ErrNotAttached) {
		p.giveUp(ctx)
		return err
	}
	return nil
}
