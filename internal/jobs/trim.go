package jobs

import (
	"context"
	"errors"
	"slices"

	"github.com/podsvc/podsvc/internal/judge"
)

const (
	// WarningDetailsDropped is the reason of the warning that a trimmed job is shown with.
	WarningDetailsDropped = "DetailsDropped"
	detailsDropped        = "podsvc has dropped this job's log, and any output and evidence, to make room in its store"

	// trimmedBytes is about what Trimmed adds to a stored record.
	trimmedBytes = 64
)

// Trimmed is what a record keeps in place of the parts that were dropped.
type Trimmed struct {
	// Lines is how many lines the log had.
	Lines int `json:"lines"`
	// EndRevision is the revision at which the job finished. Trimming has given the record a later one.
	EndRevision uint64 `json:"end_revision"`
}

// trim drops a finished job's outputs, log and evidence. The outputs go first, since
// nothing would remove them early if the leader died after the record had stopped counting them.
func (t *term) trim(summary *Record) error {
	ctx, cancel := context.WithTimeout(t.ctx, attemptTimeout)
	defer cancel()
	record, err := t.fetch(ctx, summary.ID)
	if errors.Is(err, ErrNotFound) {
		t.index.markDeleted(summary)
		return nil
	}
	if err != nil || record.Revision != summary.Revision {
		return err // If the record has changed, the next round chooses again.
	}
	for step := range record.storedOutputs() {
		if err := t.Store.DeleteOutput(ctx, record.ID, step); err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	stored, err := t.Store.Update(ctx, record.trimmed())
	if err != nil {
		return err
	}
	t.index.putFromResponse(false, stored)
	t.Observer.Trimmed()
	return nil
}

// trimmed returns a finished record as trim stores it.
func (r *Record) trimmed() *Record {
	trimmed := r.withoutDetails()
	trimmed.Trimmed = &Trimmed{Lines: len(r.Log), EndRevision: r.Revision}
	trimmed.Result.OutputTruncated = r.Result.OutputTruncated || r.isStored()
	for step, size := range r.storedOutputs() {
		trimmed.setOutputNote(step, OutputNote{Output: &OutputSize{Printed: size.Printed}, FirstOutputAt: r.OutputOf(step).FirstOutputAt})
	}
	return trimmed
}

// withTrimNotice returns a trimmed record as readers see it: with a warning, and a log of one line that says
// the same. That line is numbered after those that are gone, so a reader who has seen some of them gets it too.
func (r *Record) withTrimNotice() *Record {
	shown := *r
	shown.Warnings = append(slices.Clip(r.Warnings), judge.Warning{Reason: WarningDetailsDropped, Message: detailsDropped})
	shown.Log = []Line{{Seq: r.Trimmed.Lines + 1, Time: r.FinishedAt, Level: Warning, Message: detailsDropped}}
	return &shown
}

// endRevision returns the revision at which a finished job ended.
func (r *Record) endRevision() uint64 {
	if r.Trimmed == nil {
		return r.Revision
	}
	return min(r.Trimmed.EndRevision, r.Revision) // A copy from another cluster may name a revision that is yet to come.
}

// trimmableBytes is about how many bytes trimming the job would free. It is 0 for an unfinished job.
func (r *Record) trimmableBytes() int64 {
	if !r.Status.Finished() || r.Trimmed != nil {
		return 0
	}
	staying := min(r.Size, max(r.Size-r.detailBytes(), 0)+trimmedBytes)
	return r.bytes() - int64(staying)
}

// detailBytes is about what the log and the evidence take in the stored record.
func (r *Record) detailBytes() (size int) {
	if r.isSummary {
		return r.leftOutBytes
	}
	for _, line := range r.Log {
		size += len(line.Message) + lineOverhead
	}
	if r.Error != nil {
		size += len(r.Error.LogTail)
		for _, event := range r.Error.Events {
			size += len(event.Reason) + len(event.Message) + lineOverhead
		}
	}
	return size
}
