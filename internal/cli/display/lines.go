package display

import (
	"bytes"
	"io"
)

// longestLine is where output that never ends its line is broken.
const longestLine = 16 << 10

// Lines returns a writer that shows a command's output, each line behind a prefix. Close shows a last line that has no end.
func (s *Screen) Lines(prefix string) io.WriteCloser { return &lineWriter{screen: s, prefix: prefix} }

type lineWriter struct {
	screen  *Screen
	prefix  string
	pending []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	var rows []row
	for piece := range bytes.Lines(p) {
		w.pending = append(w.pending, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) || len(w.pending) >= longestLine {
			rows = append(rows, w.take())
		}
	}
	w.screen.write(rows...)
	return len(p), nil
}

func (w *lineWriter) Close() error {
	if len(w.pending) > 0 {
		w.screen.write(w.take())
	}
	return nil
}

func (w *lineWriter) take() row {
	line := string(bytes.TrimSuffix(w.pending, []byte("\n")))
	w.pending = w.pending[:0]
	return row{{w.prefix, faint}, {line, plain}}
}
