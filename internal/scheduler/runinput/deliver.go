package runinput

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/kube"
)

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
