// Package display shows jobs, apps and failures to people. Text that has come
// from podsvc or from an app is cleaned first, so it cannot steer the terminal.
package display

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

// style is the parameter of an SGR escape sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// span is text in one style, and row is a line of them.
type (
	span struct {
		text  string
		style style
	}
	row []span
)

// Screen is a terminal, a pipe or a file. On a terminal, some rows at the bottom
// can be redrawn in place, and all else is written above them. It is safe for concurrent use.
type Screen struct {
	out io.Writer
	// terminal is nil unless out is one that can move its cursor.
	terminal        *os.File
	colour, unicode bool

	mu     sync.Mutex
	pinned []row
	// drawn holds the widths of the pinned rows that are on the screen.
	drawn []int
}

// NewScreen finds out what out can do.
func NewScreen(out io.Writer, getenv func(string) string) *Screen {
	s := &Screen{out: out}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && getenv("TERM") != "dumb" {
		s.terminal, s.colour = file, getenv("NO_COLOR") == ""
	}
	for _, name := range []string{"LANG", "LC_CTYPE", "LC_ALL"} {
		if locale := getenv(name); locale != "" {
			s.unicode = strings.Contains(strings.ToLower(locale), "utf")
		}
	}
	return s
}

// IsTerminal reports whether rows can be redrawn.
func (s *Screen) IsTerminal() bool { return s.terminal != nil }

// size returns zeros for what is not a terminal.
func (s *Screen) size() (width, height int) {
	if s.terminal == nil {
		return 0, 0
	}
	if width, height, err := term.GetSize(int(s.terminal.Fd())); err == nil && width > 0 && height > 0 {
		return width, height
	}
	return 80, 24
}

// Say writes text, line by line.
func (s *Screen) Say(format string, args ...any) {
	var rows []row
	for line := range strings.Lines(fmt.Sprintf(format, args...) + "\n") {
		rows = append(rows, row{{strings.TrimSuffix(line, "\n"), plain}})
	}
	s.write(rows...)
}

// Ask writes a question, and leaves the cursor behind it.
func (s *Screen) Ask(question string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = io.WriteString(s.out, clean(question)) // There is nowhere to say that it has failed.
}

// write puts rows above the pinned ones.
func (s *Screen) write(rows ...row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draw(rows)
}

// pin replaces the pinned rows.
func (s *Screen) pin(rows []row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pinned = rows
	s.draw(nil)
}

// unpin leaves the pinned rows where they are, for good.
func (s *Screen) unpin() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pinned, s.drawn = nil, nil
}

func (s *Screen) draw(above []row) {
	var text strings.Builder
	width, _ := s.size()
	if len(s.drawn) > 0 {
		lines := 0
		for _, drawn := range s.drawn {
			lines += max((drawn+width-1)/width, 1) // The window may have become narrower.
		}
		fmt.Fprintf(&text, "\r\x1b[%dA\x1b[J", lines)
	}
	for _, r := range above {
		s.render(&text, r, 0)
	}
	s.drawn = nil
	for _, r := range s.pinned {
		s.drawn = append(s.drawn, s.render(&text, r, max(width-1, 1)))
	}
	_, _ = io.WriteString(s.out, text.String()) // There is nowhere to say that it has failed.
}

// render writes a row, cut to a width unless that is 0, and returns the width that it takes.
func (s *Screen) render(to *strings.Builder, r row, limit int) (width int) {
	for len(r) > 0 && strings.TrimSpace(r[len(r)-1].text) == "" {
		r = r[:len(r)-1]
	}
	for i, part := range r {
		text := clean(part.text)
		if i == len(r)-1 {
			text = strings.TrimRight(text, " ")
		}
		cut := limit > 0 && width+runewidth.StringWidth(text) > limit
		if cut {
			text = s.truncate(text, limit-width)
		}
		width += runewidth.StringWidth(text)
		if s.colour && part.style != plain && text != "" {
			text = "\x1b[" + string(part.style) + "m" + text + "\x1b[0m"
		}
		to.WriteString(text)
		if cut {
			break
		}
	}
	to.WriteString("\n")
	return width
}

func (s *Screen) truncate(text string, width int) string {
	if width < 1 {
		return ""
	}
	return runewidth.Truncate(text, width, s.glyph("…", "~"))
}

func (s *Screen) glyph(unicode, ascii string) string {
	if s.unicode {
		return unicode
	}
	return ascii
}
