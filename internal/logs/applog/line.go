package applog

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/logs"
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

// lineReader reads one pod's log in whole lines, each of them once. It is its cursor's logs.Output.
type lineReader struct {
	logs.Cursor
	// pass is given each line, and next is the one that has not ended yet.
	pass func(line) error
	next line
}

func newLineReader(pod string, pass func(line) error) *lineReader {
	r := &lineReader{pass: pass, next: line{pod: pod}}
	r.Output = r
	return r
}

// read passes on the new lines of a stream. One that an error has cut off is left for the next stream.
func (r *lineReader) read(request *corev1.PodLogOptions, stream io.Reader) error {
	err := r.Copy(request, stream)
	if err != nil && !errors.Is(err, logs.ErrNodeMessage) {
		return err
	}
	return cmp.Or(r.FlushWhole(), r.endLine(), err)
}

// Text collects a line, and splits one that is too long between two characters.
func (r *lineReader) Text(at time.Time, text []byte) error {
	if !at.Equal(r.next.time) {
		if err := r.endLine(); err != nil {
			return err
		}
	}
	text, ended := bytes.CutSuffix(text, []byte("\n"))
	r.next.time, r.next.text = at, append(r.next.text, text...)
	for len(r.next.text) > maxLine {
		cut := maxLine
		for cut > maxLine-utf8.UTFMax && !utf8.RuneStart(r.next.text[cut]) {
			cut--
		}
		if err := r.passFirst(cut); err != nil {
			return err
		}
	}
	if ended {
		return r.passFirst(len(r.next.text))
	}
	return nil
}

// Gap marks nothing, since an app's log is only what its nodes have.
func (*lineReader) Gap() error { return nil }

// endLine passes on a line that has no newline, if there is one.
func (r *lineReader) endLine() error {
	if len(r.next.text) == 0 {
		return nil
	}
	return r.passFirst(len(r.next.text))
}

func (r *lineReader) passFirst(size int) error {
	first := r.next
	first.text, r.next.text = first.text[:size], bytes.Clone(first.text[size:])
	return r.pass(first)
}
