package logs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// The kubelet reports trouble with a log by adding a message to the stream, with no newline and no timestamp.
// After a line that the command has left unfinished, that looks like more of the line. So the end of such a line is
// held back, until a stream that is not followed has it too. Only if there can be none does the wording decide.

const (
	// longestNodeMessage is enough for a message that names a log file twice.
	longestNodeMessage = 2048
	// readFailure starts the only message that can end a line in a stream that is not followed.
	readFailure = `failed to read log file "/`
)

var (
	// ErrNodeMessage means that a stream has ended in such a message.
	ErrNodeMessage = errors.New("the kubelet sent a message in place of the log")
	// ErrNoLog is the ErrNodeMessage of a stream that had nothing else.
	ErrNoLog = fmt.Errorf("%w", ErrNodeMessage)
)

// IsGone reports whether the error of a request means that the pod, or its container, is not there to have a log.
func IsGone(err error) bool { return apierrors.IsNotFound(err) || apierrors.IsBadRequest(err) }

// nodeMessage matches the start of the messages in k8s.io/cri-client/pkg/logs.
var nodeMessage = regexp.MustCompile(`failed to (watch directory|(read|open|reset seek in) log file) "|` +
	`failed to (create fsnotify watcher|get parse function): |rpc error: code = \w+ desc = |context cancel+ed$`)

// endInLine takes the end of a stream that stops within a line, and returns how the stream counts as having
// ended. end is io.EOF, or why it broke.
func (c *Cursor) endInLine(s *stream, at time.Time, end error) error {
	text := s.text
	if len(text) == 0 {
		return end
	}
	trusted := !s.request.Follow && errors.Is(end, io.EOF) && !bytes.Contains(text, []byte(readFailure))
	if found := nodeMessage.FindIndex(text); found != nil && !trusted {
		text, end = text[:found[0]], ErrNodeMessage
	}
	// The next stream would take an older line for a repeat.
	if trusted || c.overtaken {
		if err := c.pass(at, text); err != nil {
			return err
		}
		return end
	}
	c.held, c.heldForSure = bytes.Clone(s.text), len(text)
	return end
}

// Flush passes on what has been held back, less what reads like the kubelet's words. Call it once no stream can have that again.
func (c *Cursor) Flush() error {
	c.held = c.held[:min(len(c.held), c.heldForSure)]
	return c.FlushWhole()
}

// FlushWhole is Flush for a reader who would rather see the kubelet's words than miss the container's.
func (c *Cursor) FlushWhole() error {
	held := c.held
	c.held = nil
	return c.pass(c.newest, held)
}
