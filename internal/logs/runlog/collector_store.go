package runlog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/logs"
	"github.com/podsvc/podsvc/internal/phrase"
)

// Store saves what has been gathered since it last did. If the store refuses
// the output, the job gets a warning, and that is no error.
func (c *Collector) Store(ctx context.Context) error {
	if !c.unstored {
		return nil
	}
	err := c.store(ctx)
	if errors.Is(err, jobs.ErrOutputRefused) {
		if c.follower != nil {
			return nil // While the command is still being followed, there will be another try.
		}
		c.warnOfLoss(err)
		err = nil
	}
	c.unstored = err != nil
	return err
}

func (c *Collector) warnOfLoss(why error) {
	lost := "the command's output"
	if saved := c.keeper.Note().Output; saved != nil && saved.Stored > 0 {
		lost = "the end of the command's output"
	}
	c.task.Job().Logger().Error("a run's output is lost", zap.Error(why))
	c.task.Warn(judge.OutputLost, lost+" is lost, because podsvc's store refuses it; podsvc's operator can find the cause in its log")
	c.task.SetResult(func(result *jobs.Result) { result.OutputTruncated = true })
}

// store saves the output, unless an earlier leader has saved more of it.
func (c *Collector) store(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if c.follower == nil {
		_ = c.cursor.Flush() // By now the buffer takes all.
	}
	output, total, sum := c.output.stored()
	incomplete := c.follower == nil && c.cursor.hasNote
	if incomplete {
		c.task.Warn(judge.OutputIncomplete, "podsvc could not read all of the command's output, so some may be missing")
	}
	if incomplete || total > int64(len(output)) {
		c.task.SetResult(func(result *jobs.Result) { result.OutputTruncated = true })
	}
	switch saved := c.keeper.Note().Output; {
	case saved == nil, saved.Printed < total && !c.firstLineAt.IsZero():
		return c.keeper.Save(ctx, output, total, sum)
	case incomplete:
		return c.markSaved(ctx, saved.Printed)
	default:
		return nil
	}
}

// markSaved ends the output that an earlier leader has stored with the note on a loss.
func (c *Collector) markSaved(ctx context.Context, printed int64) error {
	saved, err := c.keeper.Saved(ctx)
	if err != nil || bytes.HasSuffix(saved, []byte(gapNote)) {
		return ctx.Err() // The warning has to do.
	}
	note := gapNote
	if len(saved) > 0 && !bytes.HasSuffix(saved, []byte("\n")) {
		note = "\n" + note
	}
	return c.keeper.Save(ctx, slices.Concat(saved, []byte(note)), printed+int64(len(note)), "")
}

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
	case empty && !c.keeper.Note().FirstOutputAt.IsZero():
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
