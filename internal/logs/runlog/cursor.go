package runlog

import (
	"context"
	"errors"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/logs"
)

const gapNote = "[podsvc: some output may be missing here]\n"

// cursor copies a run's log to a writer. Where output may have been lost, it writes a note in its place.
type cursor struct {
	logs.Cursor
	w io.Writer
	// inLine means that what was written does not end with a newline.
	inLine bool
	// hasNote means that there has been a note.
	hasNote bool
	// ended means that the last stream has reached the end of the log.
	ended bool
}

func newCursor(w io.Writer, isStart func(time.Time) bool) *cursor {
	c := &cursor{w: w}
	c.Output, c.IsStart = c, isStart
	return c
}

// read copies what the log has gained, and with follow what it gains.
func (c *cursor) read(ctx context.Context, pods typedcorev1.PodInterface, pod snapshot.PodRef, follow bool) error {
	request := c.Request(corev1.PodLogOptions{Container: pod.Container, Follow: follow})
	stream, err := pods.GetLogs(pod.Name, request).Stream(ctx)
	if err != nil {
		// A pod that is gone, or whose container is, has printed nothing more.
		c.ended = c.ended && (logs.IsGone(err) || ctx.Err() != nil)
		return err
	}
	defer func() { _ = stream.Close() }()
	err = c.Copy(request, stream)
	if !errors.Is(err, logs.ErrNoLog) { // That says nothing of the last stream.
		c.ended = err == nil
	}
	return err
}

// Text implements logs.Output.
func (c *cursor) Text(_ time.Time, text []byte) error {
	c.inLine = text[len(text)-1] != '\n'
	_, err := c.w.Write(text)
	return err
}

// Gap implements logs.Output.
func (c *cursor) Gap() error { return c.note(gapNote) }

// note writes a line on a possible loss.
func (c *cursor) note(note string) error {
	if err := c.Flush(); err != nil {
		return err
	}
	if c.inLine {
		note = "\n" + note
	}
	c.hasNote = true
	return c.Text(time.Time{}, []byte(note))
}

// follower repeats a read in the background.
type follower struct {
	began  time.Time
	cancel context.CancelFunc
	// last is closed to make the present read the last, and done once that has returned.
	last, done chan struct{}
}

func follow(ctx context.Context, read func(context.Context)) *follower {
	ctx, cancel := context.WithCancel(ctx)
	f := &follower{began: time.Now(), cancel: cancel, last: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(f.done)
		for {
			read(ctx)
			select {
			case <-f.last:
				return
			case <-ctx.Done():
				return
			case <-time.After(refollowPause):
			}
		}
	}()
	return f
}

// stop breaks off the read that is under way, and waits for it.
func (f *follower) stop() {
	f.cancel()
	<-f.done
}
