// Package logs reads a container's log across many requests, each byte once.
//
// A followed log ends with its connection, with its container's run or at a rotation, and a new request can start
// only at a whole second. So a Cursor asks for timestamps, and drops what a new stream repeats.
package logs

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Output takes what a Cursor reads. An error ends the reading of the stream.
type Output interface {
	// Text is given a line, or a part of one that is long or unfinished, with the line's time. It must not keep text.
	Text(at time.Time, text []byte) error
	// Gap is called at each place where some of the log may have been lost.
	Gap() error
}

// Cursor is a place in a log. Only Output is required.
type Cursor struct {
	Output Output
	// IsStart is given the time of the first line that is read, and returns false if the log had earlier ones.
	IsStart func(time.Time) bool
	// OnLine is called for each line of a stream, even one that is only a repeat.
	OnLine func()

	// newest is the latest timestamp passed on, and passed the bytes that had it.
	newest time.Time
	passed int
	// overtaken means that the last line read was older than that.
	overtaken bool
	// held is the end of the newest line, if that has no newline and so may end in the node's words. Those begin at heldForSure.
	held        []byte
	heldForSure int
	// lostNewest means that the last stream was empty, though it should have begun with the newest line.
	lostNewest bool
	gaps       gaps
}

// Newest returns the latest time of a line that has been read, or the zero time.
func (c *Cursor) Newest() time.Time { return c.newest }

// Request returns the options for the next stream. Once a line has been read, they ask for the rest in place of a tail.
func (c *Cursor) Request(options corev1.PodLogOptions) *corev1.PodLogOptions {
	options.Timestamps = true
	if !c.newest.IsZero() {
		options.SinceTime, options.TailLines = &metav1.Time{Time: c.newest.Add(-overlapTime)}, nil
	}
	return &options
}

// Copy passes on what is new in the answer to a Request. It returns nil if the stream has reached the end
// of the log or of a container's run, and ErrNoLog if the kubelet has had no log to give.
func (c *Cursor) Copy(request *corev1.PodLogOptions, answer io.Reader) error {
	s := &stream{Reader: bufio.NewReader(answer), request: request, onLine: c.OnLine, repeating: true, repeatedBytes: c.passed}
	err := c.copyLines(s)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	if s.lines == 0 && errors.Is(err, ErrNodeMessage) {
		return ErrNoLog
	}
	c.lostNewest = err == nil && s.lines == 0 && !c.newest.IsZero()
	// An empty stream is of a later file, and leaves open how the reading of the last one ended.
	if s.lines > 0 {
		c.gaps.broken = err != nil
	}
	return err
}

// Finish is called after the last Copy, with the time at which the container ended.
func (c *Cursor) Finish(endedAt time.Time) error {
	if err := c.Flush(); err != nil {
		return err
	}
	if c.lostNewest && c.gaps.afterRotation(endedAt.Sub(c.newest)) {
		return c.Output.Gap()
	}
	return nil
}

// copyLines returns io.EOF at the end of the stream.
func (c *Cursor) copyLines(s *stream) error {
	if err := s.skipPartialLine(); err != nil {
		return err
	}
	if err := c.skipOlderLines(s); err != nil {
		return err
	}
	for {
		at, err := s.readTimestamp()
		if err != nil {
			return err
		}
		if at.After(c.newest) {
			if err := c.advance(at, s.lines == 0); err != nil {
				return err
			}
			s.repeating = false
		}
		c.overtaken = at.Before(c.newest)
		if at.Equal(c.newest) {
			c.held = nil // This stream has it again, if it is the container's.
		}
		s.lines++
		if err := c.copyText(s, at); err != nil {
			return err
		}
	}
}

// advance moves the cursor to a line that is later than all before it.
func (c *Cursor) advance(to time.Time, opensStream bool) error {
	if err := c.Flush(); err != nil {
		return err
	}
	var isGap bool
	switch {
	case c.newest.IsZero():
		isGap = c.IsStart != nil && !c.IsStart(to)
	case opensStream:
		isGap = c.gaps.afterRotation(to.Sub(c.newest))
	default:
		isGap = c.gaps.afterPause(to.Sub(c.newest))
	}
	if isGap {
		if err := c.Output.Gap(); err != nil {
			return err
		}
	}
	c.newest, c.passed = to, 0
	c.gaps.sawLine(to)
	return nil
}

// copyText passes on what is new of one line, which may be of any length. Its last bytes wait until it has ended.
func (c *Cursor) copyText(s *stream, at time.Time) error {
	for s.text = s.text[:0]; ; {
		piece, err := s.ReadSlice('\n')
		s.text = append(s.text, s.dropRepeated(piece, c.overtaken)...)
		if err == nil {
			return c.pass(at, s.text)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return c.endInLine(s, at, err)
		}
		sure := max(len(s.text)-longestNodeMessage, 0)
		if err := c.pass(at, s.text[:sure]); err != nil {
			return err
		}
		s.text = slices.Delete(s.text, 0, sure)
	}
}

func (c *Cursor) pass(at time.Time, text []byte) error {
	if len(text) == 0 {
		return nil
	}
	if at.Equal(c.newest) {
		c.passed += len(text)
	}
	c.gaps.fileBytes += int64(len(text))
	return c.Output.Text(at, text)
}
