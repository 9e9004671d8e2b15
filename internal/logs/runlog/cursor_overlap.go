package runlog

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"time"
)

// When a log is rotated, the container runtime writes the end of the old file and the start of the new one at the
// same time. So the lines that open a stream may be older than the newest one read, and yet be no repeats.

const (
	// overlapTime is how much older such lines can be, and overlapSize how many bytes of them are put to use.
	overlapTime = time.Second
	overlapSize = 512 << 10
)

// skipRepeats returns the stream without the older lines that open it, if the newest line read follows them. If a later one
// does, they are of a new file: it leaves them in and takes the cursor back to them, or else notes a gap.
func (c *cursor) skipRepeats(w io.Writer, stream *bufio.Reader) (*bufio.Reader, error) {
	var older bytes.Buffer
	var first time.Time
	for {
		stamp, err := readTimestamp(stream)
		switch {
		case errors.Is(err, io.EOF) && first.IsZero():
			return stream, nil
		case errors.Is(err, io.EOF):
			return nil, io.ErrUnexpectedEOF
		case err != nil:
			return nil, err
		}
		prefix := stamp.Format(time.RFC3339Nano) + " "
		if !stamp.Before(c.newest) {
			switch {
			case stamp.Equal(c.newest) || first.IsZero():
				older.Reset()
			case older.Len() > overlapSize || c.overtaken:
				older.Reset()
				err = c.noteGap(w)
			default:
				err = c.passHeld(w)
				c.newest = first.Add(-time.Nanosecond)
			}
			older.WriteString(prefix)
			return bufio.NewReader(io.MultiReader(&older, stream)), err
		}

		if first.IsZero() {
			first = stamp
		}
		if c.onLine != nil {
			c.onLine()
		}
		piece := []byte(prefix)
		for err = bufio.ErrBufferFull; ; piece, err = stream.ReadSlice('\n') {
			if older.Len() <= overlapSize {
				older.Write(piece)
			}
			if !errors.Is(err, bufio.ErrBufferFull) {
				break
			}
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
}
