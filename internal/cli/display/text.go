package display

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/mattn/go-runewidth"
	"k8s.io/apimachinery/pkg/util/duration"
)

// colouring matches the escape sequences with which apps colour their logs. They are dropped, and all others are spelled out.
var colouring = regexp.MustCompile("\x1b\\[[0-9;:]*[mK]")

// steersTerminal reports whether a character can move the cursor, end a line or reorder text.
func steersTerminal(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// clean makes text into one line that a terminal shows as it is.
func clean(text string) string {
	var cleaned strings.Builder
	for _, r := range colouring.ReplaceAllString(strings.TrimRight(text, "\r"), "") {
		switch {
		case r == '\t':
			cleaned.WriteString("    ")
		case r == '\n':
			cleaned.WriteByte(' ')
		case steersTerminal(r):
			cleaned.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		default:
			cleaned.WriteRune(r)
		}
	}
	return cleaned.String()
}

// JSON writes a value and a line end, indented by indent unless that is "". It also escapes the control characters that JSON allows.
func JSON(w io.Writer, value any, indent string) error {
	var encoded, escaped bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if r > '~' && steersTerminal(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	_, err := w.Write(escaped.Bytes())
	return err
}

// wrapped returns text behind a label, broken between words to fit a terminal.
func (s *Screen) wrapped(label span, text string) (rows []row) {
	width, _ := s.size()
	indent := runewidth.StringWidth(label.text)
	line := ""
	for word := range strings.SplitSeq(clean(text), " ") {
		if width > 0 && line != "" && indent+runewidth.StringWidth(line+word) >= width {
			rows, label, line = append(rows, row{label, {line, plain}}), span{strings.Repeat(" ", indent), plain}, ""
		}
		line += word + " "
	}
	return append(rows, row{label, {line, plain}})
}

// align pads each cell but a row's last to the width of its column.
func align(rows []row) []row {
	widths := map[int]int{}
	for _, r := range rows {
		for i := range r {
			r[i].text = clean(r[i].text)
			widths[i] = max(widths[i], runewidth.StringWidth(r[i].text))
		}
	}
	for _, r := range rows {
		for i := range len(r) - 1 {
			if widths[i] > 0 {
				r[i].text = runewidth.FillRight(r[i].text, widths[i]+2)
			}
		}
	}
	return rows
}

func ago(at time.Time) string { return duration.HumanDuration(max(time.Since(at), 0)) + " ago" }

// elapsed returns the time from began to ended, or to now if that is zero. It is "" for what has not begun.
func elapsed(began, ended time.Time) string {
	if began.IsZero() {
		return ""
	}
	if ended.IsZero() {
		ended = time.Now()
	}
	return duration.HumanDuration(max(ended.Sub(began), 0).Round(time.Second))
}

// statusCell colours a status or a health.
func statusCell[T ~string](value T) span {
	switch value {
	case "succeeded", "healthy", "up":
		return span{string(value), green}
	case "failed", "down", "crashed", "error":
		return span{string(value), red}
	case "canceled", "degraded":
		return span{string(value), yellow}
	case "running", "rolling":
		return span{string(value), cyan}
	default:
		return span{string(value), faint}
	}
}
