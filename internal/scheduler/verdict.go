package scheduler

import (
	"fmt"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/phrase"
)

func closingLine(record *jobs.Record, op operation) string {
	summary := op.summary(record)
	if record.Result.RolledBack {
		summary += "; rolled back"
	}
	if record.Error != nil {
		return fmt.Sprintf("failed (%s): %s: %s", summary, record.Error.Reason, record.Error.Message)
	}
	return fmt.Sprintf("%s: %s", record.Verdict.Status, summary)
}

// readySummary is the summary of a job that waits for pods to be ready.
func readySummary(record *jobs.Record) string {
	return phrase.Ready(record.Progress.Ready, record.Progress.Desired)
}

// removalSummary is the summary of a job that waits for pods to go.
func removalSummary(record *jobs.Record) string {
	return fmt.Sprintf("%s ready, %d terminating", phrase.Pods(record.Progress.Ready), record.Progress.Terminating)
}
