package logs

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"time"

	"github.com/podsvc/podsvc/internal/excerpt"
)

// When a log is rotated, the container runtime writes the end of the old file and the start of the new one at the
// same time. So the lines that open a stream may be older than the newest one read, and yet be no repeats.

const (
	// overlapTime is how much older such lines can be, and overlapSize how many bytes of them are put to use.
	overlapTime = time.Second
	overlapSize = 512 << 10
)

// skipOlderLines drops the older lines that open a stream, if the newest line read follows them. If a later one
// does, they are of a new file: it leaves them in and takes the cursor back to them, or else reports a gap.
func (c *Cursor) skipOlderLines(s *stream) error {
	older := excerpt.Writer{HeadLimit: overlapSize}
	var first time.Time
	at, err := s.readTimestamp()
	for ; err == nil && at.Before(c.newest); at, err = s.readTimestamp() {
		first = cmp.Or(first, at)
		_, _ = older.Write(prefixOf(at)) // It never fails.
		if err := s.skipLine(&older); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	var unread []byte
	switch {
	case errors.Is(err, io.EOF) && !first.IsZero():
		return io.ErrUnexpectedEOF
	case err != nil:
		return err
	case at.Equal(c.newest) || first.IsZero():
	case older.Omitted() > 0 || c.overtaken:
		err = cmp.Or(c.Flush(), c.Output.Gap())
	default:
		err = c.Flush()
		c.newest, unread = first.Add(-time.Nanosecond), older.Head()
	}
	s.Reader = bufio.NewReader(io.MultiReader(bytes.NewReader(append(unread, prefixOf(at)...)), s.Reader))
	return err
}

func prefixOf(at time.Time) []byte { return []byte(at.Format(time.RFC3339Nano) + " ") }
