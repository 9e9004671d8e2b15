package runlog

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"time"
)

// The kubelet reports trouble with a log by adding a message to the stream, with no newline and no timestamp.
// After a line that the command has left unfinished, that looks like more of the line. So the end of such a line is
// held back, until a stream that is not followed has it too. Only if there can be none does the wording decide.

const (
	// longestNodeMessage has room for a message that names a log file twice.
	longestNodeMessage = 2048
	// readFailure starts the only message that can end a line in a stream that is not followed.
	readFailure = `failed to read log file "/`
)

// nodeMessage matches the start of the messages in k8s.io/cri-client/pkg/logs.
var nodeMessage = regexp.MustCompile(`failed to (watch directory|(read|open|reset seek in) log file) "|` +
	`failed to (create fsnotify watcher|get parse function): |rpc error: code = \w+ desc = |context cancel+ed$`)

// endInLine takes the end of a stream that stops within a line, and returns how the stream counts as having
// ended. end is io.EOF, or why it broke.
func (c *cursor) endInLine(w io.Writer, stamp time.Time, text []byte, end error) error {
	trusted := !c.following && errors.Is(end, io.EOF) && !bytes.Contains(text, []byte(readFailure))
	if found := nodeMessage.FindIndex(text); found != nil && !trusted {
		text, end = text[:found[0]], errNoTimestamp
	}
	// The next stream would take an older line for a repeat.
	if trusted || stamp.Before(c.newest) {
		if err := c.pass(w, stamp, text); err != nil {
			return err
		}
		return end
	}
	c.held = bytes.Clone(text)
	return end
}

// passHeld writes what has been held back. Call it once no stream can have that again.
func (c *cursor) passHeld(w io.Writer) error {
	held := c.held
	c.held = nil
	return c.pass(w, c.newest, held)
}
