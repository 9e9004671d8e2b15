package applog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"
)

// maxLine is the length from which a line is split into several. A line has to be whole before it is
// sent, or a pod that stopped halfway would hold up all others. So this bounds the memory of each pod.
const maxLine = 64 << 10

// line is one line of a pod's log, or a note of podsvc's own if it has no pod.
type line struct {
	pod  string
	time time.Time
	// text has no line ending.
	text []byte
}

func note(format string, args ...any) line {
	return line{text: []byte("[podsvc: " + strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " ") + "]")}
}

// writeTo writes the line. An error shows at the writer's next Flush.
func (l line) writeTo(w *bufio.Writer, withTime bool) {
	if l.pod != "" {
		_, _ = w.WriteString(l.pod + " ")
	}
	if l.pod != "" && withTime {
		_, _ = w.WriteString(l.time.UTC().Format("2006-01-02T15:04:05.000000000Z "))
	}
	_, _ = w.Write(l.text)
	_ = w.WriteByte('\n')
}

// readLines passes on each line of a log with timestamps, until the log ends or pass returns false.
// A line without one gets the time of the line before. One that an error has cut off is dropped.
func readLines(pod string, log io.Reader, pass func(line) bool) error {
	reader, next := bufio.NewReader(log), line{pod: pod}
	for atStart := true; ; {
		piece, err := reader.ReadSlice('\n')
		whole, ended := err == nil, errors.Is(err, io.EOF)
		if !whole && !ended && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if stamp, rest, found := bytes.Cut(piece, []byte(" ")); atStart && found {
			if at, err := time.Parse(time.RFC3339Nano, string(stamp)); err == nil {
				next.time, piece = at, rest
			}
		}
		next.text, atStart = append(next.text, bytes.TrimSuffix(piece, []byte("\n"))...), whole
		if len(next.text) > maxLine {
			cut := maxLine
			for cut > maxLine-utf8.UTFMax && !utf8.RuneStart(next.text[cut]) {
				cut--
			}
			first := next
			first.text, next.text = next.text[:cut], bytes.Clone(next.text[cut:])
			if !pass(first) {
				return nil
			}
		}
		if whole || ended && len(next.text) > 0 {
			if !pass(next) {
				return nil
			}
			next.text = nil
		}
		if ended {
			return nil
		}
	}
}
