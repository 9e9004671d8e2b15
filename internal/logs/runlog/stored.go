// Package runlog gathers a command's output for its job, and serves it to callers.
// A command goes by the step that runs it, which is "" in a job that is a run.
package runlog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/excerpt"
	"github.com/podsvc/podsvc/internal/jobs"
)

const (
	// A run's output is stored whole up to maxOutput. Of more, the start and the end
	// are stored, with a line between them that fits into omissionSize.
	maxOutput    = 1_000_000
	omissionSize = 64
	outputTail   = maxOutput / 2
	outputHead   = maxOutput - outputTail - omissionSize

	// refollowPause comes between two follows of a log. The log of a container that
	// has just ended closes at once, until the pod's status has caught up.
	refollowPause = time.Second
)

func newExcerpt() *excerpt.Writer {
	return &excerpt.Writer{HeadLimit: outputHead + omissionSize, TailLimit: outputTail}
}

// storedForm returns the output, with a line in place of what is left out.
func storedForm(output *excerpt.Writer) []byte {
	if output.Omitted() == 0 {
		return slices.Concat(output.Head(), output.Tail())
	}
	note := fmt.Appendf(nil, "\n[podsvc: %d bytes left out]\n", output.Omitted()+omissionSize)
	return slices.Concat(output.Head()[:outputHead], note, output.Tail())
}

// unsent returns the part of the stored output that follows the first sent bytes of what was printed.
func unsent(stored []byte, printed, sent int64) []byte {
	size := int64(len(stored))
	switch {
	case printed <= maxOutput, sent <= outputHead:
		return stored[min(sent, size):]
	case printed-sent <= outputTail:
		return stored[max(size-(printed-sent), 0):]
	default:
		return stored[min(outputHead, size):]
	}
}

// droppedNote returns the line that stands for an output which the store no longer has, after its first sent bytes.
func droppedNote(printed, sent int64) []byte {
	note := fmt.Appendf(nil, "[podsvc: %d bytes of output were dropped from the store]\n", printed-sent)
	if sent > 0 {
		return slices.Concat([]byte("\n"), note)
	}
	return note
}

// hasLog reports whether the app's container has started, so that it has a log.
func hasLog(state corev1.ContainerState) bool {
	return state.Running != nil ||
		state.Terminated != nil && state.Terminated.Reason != "StartError" && state.Terminated.Reason != "ContainerStatusUnknown"
}

// Rest returns the stored output of a command that has ended, from offset on. A line stands for any part that is not stored.
func (r Reader) Rest(ctx context.Context, record *jobs.Record, step string, offset int64) ([]byte, error) {
	size := noteOf(record, step).Output
	if size == nil || offset >= size.Printed {
		return nil, nil
	}
	stored, err := r.Jobs.Output(ctx, record, ownerOf(step))
	if errors.Is(err, jobs.ErrOutputDropped) {
		return droppedNote(size.Printed, offset), nil
	}
	return unsent(stored, size.Printed, offset), err
}
