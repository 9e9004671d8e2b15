package runlog

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

var errNoTimestamp = errors.New("the kubelet sent a message in place of the log")

// cursor reads one container's log across many requests, each byte once. A
// followed log ends with the connection, and a new request can start only at a
// whole second, so lines are told apart by their timestamps. Where output may have
// been lost, the cursor writes a note in its place.
type cursor struct {
	// onFirstLine, if set, is given the time of the first line that the cursor reads. If that is
	// not the start of the output, it returns false.
	onFirstLine func(time.Time) bool
	// onLine, if set, is called for each line of a stream, even one that is only a repeat.
	onLine func()

	// newest is the latest timestamp passed on, and passed the bytes that had it.
	newest time.Time
	passed int
	// overtaken means that the last line read was older than that.
	overtaken bool
	// held is the end of the newest line, if that has no newline and so may end in the node's words.
	held []byte
	// following says how the present stream was asked for.
	following bool
	// inLine means that what was passed on does not end with a newline.
	inLine bool
	// lostNewest means that the last stream was empty, though it should have begun with the newest line.
	lostNewest bool
	// ended means that the last stream has reached the end of the log, or of a container's run.
	ended bool
	gaps  gaps
}

// read copies to w what the log has gained, and with follow what it gains.
func (c *cursor) read(ctx context.Context, pods typedcorev1.PodInterface, pod snapshot.PodRef, follow bool, w io.Writer) error {
	options := &corev1.PodLogOptions{Container: pod.Container, Follow: follow, Timestamps: true}
	if !c.newest.IsZero() {
		options.SinceTime = &metav1.Time{Time: c.newest.Add(-overlapTime)}
	}
	stream, err := pods.GetLogs(pod.Name, options).Stream(ctx)
	if err != nil {
		// A pod that is gone, or whose container is, has printed nothing more.
		c.ended = c.ended && (apierrors.IsNotFound(err) || apierrors.IsBadRequest(err) || ctx.Err() != nil)
		return err
	}
	defer func() { _ = stream.Close() }()
	c.following = follow
	return c.copy(w, stream)
}

// finish is called after the last read of a container that ended at a time.
func (c *cursor) finish(w io.Writer, endedAt time.Time) error {
	if err := c.passHeld(w); err != nil {
		return err
	}
	if c.lostNewest && c.gaps.afterRotation(endedAt.Sub(c.newest)) {
		return c.noteGap(w)
	}
	return nil
}

func (c *cursor) noteGap(w io.Writer) error { return c.note(w, gapNote) }

// note writes a line on a possible loss.
func (c *cursor) note(w io.Writer, note string) error {
	if err := c.passHeld(w); err != nil {
		return err
	}
	if c.inLine {
		note = "\n" + note
	}
	c.inLine, c.gaps.found = false, true
	_, err := io.WriteString(w, note)
	return err
}

func (c *cursor) copy(w io.Writer, stream io.Reader) error {
	lines, err := c.copyLines(w, bufio.NewReader(stream))
	if lines == 0 && errors.Is(err, errNoTimestamp) {
		return err // The kubelet has no log to give, which says nothing of the last stream.
	}
	c.ended, c.lostNewest = err == nil, err == nil && lines == 0 && !c.newest.IsZero()
	// An empty stream is of a later file, and leaves open how the reading of the last one ended.
	if lines > 0 {
		c.gaps.broken = err != nil
	}
	return err
}

// copyLines returns how many lines the stream had, repeated ones included.
func (c *cursor) copyLines(w io.Writer, stream *bufio.Reader) (lines int, err error) {
	if !c.newest.IsZero() {
		if err := skipPartialLine(stream); err != nil {
			return 0, err
		}
		if stream, err = c.skipRepeats(w, stream); err != nil {
			return 0, err
		}
	}
	// Only the start of a stream repeats. Later, an older timestamp is just stdout
	// and stderr overtaking each other.
	repeating, skip := true, c.passed
	var text []byte
	for ; ; lines++ {
		stamp, err := readTimestamp(stream)
		if errors.Is(err, io.EOF) {
			return lines, nil
		}
		if err != nil {
			return lines, err
		}
		if c.onLine != nil {
			c.onLine()
		}
		if stamp.After(c.newest) {
			if err := c.passHeld(w); err != nil {
				return lines, err
			}
			if c.missesOutputBefore(stamp, lines == 0) {
				if err := c.noteGap(w); err != nil {
					return lines, err
				}
			}
			c.newest, c.passed, repeating = stamp, 0, false
			c.gaps.sawLine(stamp)
		}
		c.overtaken = stamp.Before(c.newest)
		if stamp.Equal(c.newest) {
			c.held = nil // This stream has it again, if it is the command's.
		}

		text = text[:0]
		for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
			if len(text) > longestNodeMessage {
				sure := len(text) - longestNodeMessage
				if err := c.pass(w, stamp, text[:sure]); err != nil {
					return lines, err
				}
				text = slices.Delete(text, 0, sure)
			}
			var piece []byte
			piece, err = stream.ReadSlice('\n')
			if repeating && stamp.Before(c.newest) {
				continue
			}
			if repeating {
				known := min(skip, len(piece))
				skip, piece = skip-known, piece[known:]
			}
			text = append(text, piece...)
		}
		if err == nil {
			err = c.pass(w, stamp, text)
		} else if len(text) > 0 {
			err = c.endInLine(w, stamp, text, err)
		}
		if errors.Is(err, io.EOF) {
			return lines + 1, nil
		}
		if err != nil {
			return lines + 1, err
		}
	}
}

func (c *cursor) missesOutputBefore(stamp time.Time, opensStream bool) bool {
	switch {
	case c.newest.IsZero():
		return c.onFirstLine != nil && !c.onFirstLine(stamp)
	case opensStream:
		return c.gaps.afterRotation(stamp.Sub(c.newest))
	default:
		return c.gaps.afterPause(stamp.Sub(c.newest))
	}
}

func (c *cursor) pass(w io.Writer, stamp time.Time, piece []byte) error {
	if len(piece) == 0 {
		return nil
	}
	if stamp.Equal(c.newest) {
		c.passed += len(piece)
	}
	c.inLine, c.gaps.fileBytes = piece[len(piece)-1] != '\n', c.gaps.fileBytes+int64(len(piece))
	_, err := w.Write(piece)
	return err
}

// readTimestamp reads the time that opens a line. It returns io.EOF only at the very end of the stream.
func readTimestamp(stream *bufio.Reader) (time.Time, error) {
	prefix, err := stream.ReadSlice(' ')
	if errors.Is(err, io.EOF) && len(prefix) > 0 {
		return time.Time{}, io.ErrUnexpectedEOF
	}
	if err != nil {
		return time.Time{}, err
	}
	stamp, err := time.Parse(time.RFC3339Nano, string(prefix[:len(prefix)-1]))
	if err != nil {
		return time.Time{}, errNoTimestamp
	}
	return stamp, nil
}

// skipPartialLine drops the end of a line that began before the stream's first
// second, and so has been read. The kubelet stores a long line in pieces, each
// with its own time, but shows a timestamp only before the first.
func skipPartialLine(lines *bufio.Reader) error {
	const seconds = "2006-01-02T15:04:05"
	start, _ := lines.Peek(len(seconds)) // The next read has the same error.
	if _, err := time.Parse(seconds, string(start)); err == nil || len(start) == 0 {
		return nil
	}
	err := bufio.ErrBufferFull
	for errors.Is(err, bufio.ErrBufferFull) {
		_, err = lines.ReadSlice('\n')
	}
	if errors.Is(err, io.EOF) {
		return errNoTimestamp
	}
	return err
}
