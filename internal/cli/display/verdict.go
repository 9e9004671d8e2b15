package display

import (
	"fmt"
	"strings"

	"github.com/podsvc/podsvc/client"
)

const logLinesShown = 15

// Verdict says how a job has ended. withLog is false if the command's output has been shown already.
func (s *Screen) Verdict(job client.Job, withLog bool) {
	for _, warning := range job.Warnings {
		s.write(s.wrapped(span{"warning: ", yellow}, warning.Message)...)
	}
	headline := row{{title(job) + " ", bold}, statusCell(job.Status), {" after " + elapsed(job.CreatedAt, job.FinishedAt), plain}}
	if job.Error != nil && job.Error.Step != "" {
		headline = append(headline, span{", in step " + job.Error.Step, plain})
	}
	s.write(headline)
	switch {
	case job.Status != client.JobStatusCanceled || job.Cancel == nil:
	case job.Cancel.SupersededBy != "":
		s.Say("Job %s of %s has superseded it.", job.Cancel.SupersededBy, job.Cancel.By)
	default:
		s.Say("The cancel came from %s.", job.Cancel.By)
	}
	switch {
	case job.Result.RolledBack:
		s.Say("Its changes were rolled back.")
	case job.Result.RollbackError != "":
		s.write(s.wrapped(span{"not rolled back: ", red}, job.Result.RollbackError)...)
	}
	if job.Error != nil {
		failure := *job.Error
		if !withLog {
			failure.LogTail = ""
		}
		s.failure("", failure)
	}
}

// failure shows a cause and its evidence, after a blank line.
func (s *Screen) failure(subject string, f client.Failure) {
	rows := []row{{}, {{subject, bold}, {f.Reason, bold + ";" + red}}}
	field := func(label, text string) {
		if text != "" {
			rows = append(rows, s.wrapped(span{fmt.Sprintf("  %-7s", label), faint}, text)...)
		}
	}
	field("cause", f.Message)
	field("pod", f.Pod)
	field("hint", f.Hint)
	if tail := strings.TrimRight(f.LogTail, "\r\n"); tail != "" {
		lines, label := strings.Split(tail, "\n"), "  log    "
		for _, line := range lines[max(len(lines)-logLinesShown, 0):] {
			rows, label = append(rows, row{{label, faint}, {line, plain}}), strings.Repeat(" ", len(label))
		}
	}
	s.write(rows...)
}
