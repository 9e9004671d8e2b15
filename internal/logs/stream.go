package logs

import (
	"bufio"
	"errors"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// stream is the kubelet's answer to one request. Each of its lines opens with a timestamp and a space.
type stream struct {
	*bufio.Reader
	request *corev1.PodLogOptions
	onLine  func()
	// lines counts those that have been begun, and text is what has not been passed on of the last.
	lines int
	text  []byte
	// repeating holds until the first new line. After it, an older timestamp is just stdout and stderr overtaking each other.
	repeating bool
	// repeatedBytes is how much is still to come of the text that the cursor has passed on with its newest time.
	repeatedBytes int
}

// readTimestamp reads the time that opens a line. It returns io.EOF only at the very end of the stream.
func (s *stream) readTimestamp() (time.Time, error) {
	prefix, err := s.ReadSlice(' ')
	if errors.Is(err, io.EOF) && len(prefix) > 0 {
		return time.Time{}, io.ErrUnexpectedEOF
	}
	if err != nil {
		return time.Time{}, err
	}
	at, err := time.Parse(time.RFC3339Nano, string(prefix[:len(prefix)-1]))
	if err != nil {
		return time.Time{}, ErrNodeMessage
	}
	if s.onLine != nil {
		s.onLine()
	}
	return at, nil
}

// skipLine reads to the end of a line, and writes it to w, which must not fail.
func (s *stream) skipLine(w io.Writer) error {
	for {
		piece, err := s.ReadSlice('\n')
		_, _ = w.Write(piece)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// skipPartialLine drops the end of a line that began before the second that was asked for. The kubelet
// stores a long line in pieces, each with its own time, but shows a timestamp only before the first.
func (s *stream) skipPartialLine() error {
	if s.request.SinceTime == nil {
		return nil
	}
	const seconds = "2006-01-02T15:04:05"
	start, _ := s.Peek(len(seconds)) // The next read has the same error.
	if _, err := time.Parse(seconds, string(start)); err == nil || len(start) == 0 {
		return nil
	}
	err := s.skipLine(io.Discard)
	if errors.Is(err, io.EOF) {
		return ErrNodeMessage
	}
	return err
}

// dropRepeated returns the part of a line's piece that no earlier stream has had.
func (s *stream) dropRepeated(piece []byte, isOlder bool) []byte {
	switch {
	case !s.repeating:
		return piece
	case isOlder:
		return nil
	}
	repeated := min(s.repeatedBytes, len(piece))
	s.repeatedBytes -= repeated
	return piece[repeated:]
}
