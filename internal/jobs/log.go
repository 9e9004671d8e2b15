package jobs

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/podsvc/podsvc/internal/phrase"
)

const (
	maxLogBytes  = 32 << 10
	maxLineBytes = 1 << 10
	// lineOverhead is about what a line's number, time and level take when stored.
	lineOverhead = 80
	// closingBytes is the part of the log that is reserved for the verdict and the lines after it.
	closingBytes = 5 << 10

	logFull = "the log is full; only the verdict will follow"
)

// Level is a log line's severity.
type Level string

// The levels of a log line.
const (
	Info    Level = "info"
	Warning Level = "warning"
	Error   Level = "error"
)

// Line is one line of a job's log. Seq counts from 1, with no gaps unless the job has been trimmed.
type Line struct {
	Seq     int       `json:"seq"`
	Time    time.Time `json:"time"`
	Level   Level     `json:"level"`
	Message string    `json:"message"`
}

// addLogLine adds a message to the log and reports whether the log grew. A repeat is
// dropped, which lets a resumed job say everything again at no cost. Space is
// always left for the closing line.
func (r *Record) addLogLine(level Level, message string) bool {
	has := func(message string) bool {
		return slices.ContainsFunc(r.Log, func(line Line) bool { return line.Message == message })
	}
	message = oneLine(message)
	bytesLeft := maxLogBytes - maxLineBytes - 3*lineOverhead
	if r.Verdict == nil {
		if has(logFull) {
			return false
		}
		bytesLeft = maxLogBytes - closingBytes
	}
	for _, line := range r.Log {
		bytesLeft -= len(line.Message) + lineOverhead
	}
	if !has(message) && len(message)+lineOverhead > bytesLeft {
		level, message = Warning, logFull
	}
	if has(message) {
		return false
	}
	r.Log = appendLine(r.Log, level, message)
	return true
}

func appendLine(log []Line, level Level, message string) []Line {
	return append(log, Line{Seq: len(log) + 1, Time: timestamp(), Level: level, Message: oneLine(message)})
}

// oneLine makes text safe as one line of a stream or a terminal. Messages quote
// what containers, probes and registries said, in which a bidirectional control
// character could make the line read as something else.
func oneLine(text string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	})
	return phrase.Clip(strings.Join(words, " "), maxLineBytes)
}
