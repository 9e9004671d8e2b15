package runlog

import (
	"slices"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
)

// The steps in which a release runs its two commands.
const (
	CommandStep = "release_command"
	VerifyStep  = "verify_command"
)

// ownerOf returns the name under which a job keeps a command's output. That of a release command is the job's own.
func ownerOf(step string) string {
	if step == CommandStep {
		return ""
	}
	return step
}

func noteOf(record *jobs.Record, step string) jobs.OutputNote { return record.OutputOf(ownerOf(step)) }

// Ended reports whether a command has ended or will never run, so that its stored output will not change. The job may go on.
func Ended(record *jobs.Record, step string) bool {
	result := record.Result
	if step != "" {
		s := record.Step(step)
		if s == nil || s.Ended() || s.Status == jobs.Queued && record.Verdict != nil {
			return true
		}
		result = s.Result
	}
	return record.Status.Finished() || noteOf(record, step).Output != nil && result.ExitCode != nil
}

// Size returns how many bytes a command that has ended has printed. known is false if podsvc may have missed some.
func Size(record *jobs.Record, step string) (size int64, known bool) {
	if stored := noteOf(record, step).Output; stored != nil {
		size = stored.Printed
	}
	return size, !slices.ContainsFunc(record.Warnings, func(warning judge.Warning) bool {
		return ownerOf(warning.Step) == ownerOf(step) && (warning.Reason == judge.OutputIncomplete || warning.Reason == judge.OutputLost)
	})
}

// SHA256 returns the digest of what a command that has ended has printed, in hexadecimal, or "" if that is not known.
func SHA256(record *jobs.Record, step string) string {
	if stored := noteOf(record, step).Output; stored != nil {
		return stored.SHA256
	}
	return ""
}
