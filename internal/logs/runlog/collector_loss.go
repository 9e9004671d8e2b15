package runlog

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/logs"
	"github.com/podsvc/podsvc/internal/phrase"
)

// This file finds the losses that no line of a stream can show: before the first, and after the last.

// checkStart looks for a loss before the first line that this collector has read. The node may
// rotate a log within seconds of its start, so any time in which no leader read it counts.
func (c *Collector) checkStart(exit *corev1.ContainerStateTerminated) {
	startedAt, tolerated := exit.StartedAt.Time, logs.RotationPeriod
	if c.task.Resumed() {
		tolerated = startSlack
	}
	unread := diagnose.Earliest(c.firstReadAt, exit.FinishedAt.Time).Sub(startedAt)
	empty := c.firstLineAt.IsZero()
	switch {
	case empty && !c.task.Job().Record().FirstOutputAt.IsZero():
		_ = c.cursor.Gap() // All that an earlier leader saw has been rotated away.
	case unread <= tolerated || !empty && c.firstLineAt.Sub(startedAt) < startSlack || c.confirmedStart:
	case empty || c.cursor.PrintsMuch():
		// A log is empty just after a rotation, and a command that prints much may have filled an earlier file.
		_ = c.cursor.note(fmt.Sprintf("[podsvc: the output of the first %s may be missing]\n", phrase.Seconds(unread)))
	default:
		// Most likely the command was only quiet at first, so what it has printed is left as it is.
		c.task.Warn(judge.OutputIncomplete, "podsvc could not read the output for the command's first "+phrase.Seconds(unread)+
			"; if it printed more in that time than its node keeps, about 10 MiB, the start is missing")
	}
}

// checkEnded notes a loss if the log is gone, and the last stream had not reached its end.
func (c *Collector) checkEnded() {
	mayHaveRun := !c.firstReadAt.IsZero() || c.task.Resumed() && c.task.Work().Verdict.Stage == diagnose.StageRunning.String()
	if mayHaveRun && !c.cursor.ended {
		_ = c.cursor.Gap() // By now the buffer takes all.
	}
}
