package jobs

import (
	"slices"
	"strings"
	"unicode"
)

const (
	maxLogBytes  = 32 << 10
	maxLineBytes = 1 << 10
	// lineOverhead is about what a line's number, time and level take when stored.
	lineOverhead = 80
	// closingBytes is the part of the log that is saved for the verdict and after.
	closingBytes = 5 << 10

	logFull = "the log is full; only the verdict will follow"
)

// appendLine returns the log with the message added, or unchanged if the log
// has it already or has no room. Dropping repeats also lets a resumed job say
// everything again at no cost.
func appendLine(log []Line, level Level, message string, room int) []Line {
	message = oneLine(message)
	used := 0
	for _, line := range log {
		used += len(line.Message) + lineOverhead
	}
	has := func(message string) bool {
		return slices.ContainsFunc(log, func(line Line) bool { return line.Message == message })
	}
	if !has(message) && used+len(message)+lineOverhead > room {
		level, message = Warning, logFull
	}
	if has(message) {
		return log
	}
	return append(log, Line{Seq: len(log) + 1, Time: timestamp(), Level: level, Message: message})
}

// oneLine makes text safe as one line of a stream or a terminal. Messages quote
// what containers, probes and registries said.
func oneLine(text string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	})
	return Clip(strings.Join(words, " "), maxLineBytes)
}

// Clip shortens text to at most limit bytes, and marks the cut.
func Clip(text string, limit int) string {
	const mark = "…"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
}
