package runlog

import (
	"bufio"
	"context"
	"errors"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
)

var errNoTimestamp = errors.New("the kubelet sent a message in place of the log")

// cursor reads one container's log across many requests, each byte once. A
// followed log ends at rotation and with the connection, and a new request can
// start only at a whole second, so lines are told apart by their timestamps.
type cursor struct {
	// newest is the latest timestamp passed on, and passed the bytes that had it.
	newest time.Time
	passed int
}

// read copies to w what the log has gained, and with follow what it gains.
func (c *cursor) read(ctx context.Context, pods typedcorev1.PodInterface, pod snapshot.PodRef, follow bool, w io.Writer) error {
	options := &corev1.PodLogOptions{Container: pod.Container, Follow: follow, Timestamps: true}
	if !c.newest.IsZero() {
		options.SinceTime = &metav1.Time{Time: c.newest}
	}
	stream, err := pods.GetLogs(pod.Name, options).Stream(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	return c.copy(w, stream)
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

func (c *cursor) copy(w io.Writer, stream io.Reader) error {
	lines := bufio.NewReader(stream)
	if !c.newest.IsZero() {
		if err := skipPartialLine(lines); err != nil {
			return err
		}
	}
	// Only the start of a stream repeats. Later, an older timestamp is just stdout
	// and stderr overtaking each other.
	repeating, skip := true, c.passed
	for {
		prefix, err := lines.ReadSlice(' ')
		if errors.Is(err, io.EOF) && len(prefix) == 0 {
			return nil
		}
		if err != nil {
			return err
		}
		stamp, err := time.Parse(time.RFC3339Nano, string(prefix[:len(prefix)-1]))
		if err != nil {
			return errNoTimestamp
		}
		if stamp.After(c.newest) {
			c.newest, c.passed, repeating = stamp, 0, false
		}

		for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
			var piece []byte
			piece, err = lines.ReadSlice('\n')
			if repeating && stamp.Before(c.newest) {
				continue
			}
			if repeating {
				known := min(skip, len(piece))
				skip, piece = skip-known, piece[known:]
			}
			if stamp.Equal(c.newest) {
				c.passed += len(piece)
			}
			if _, err := w.Write(piece); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
