package jobs

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
)

func (w *world) wantTrimmed(want bool, ids ...string) {
	w.Helper()
	synctest.Wait()
	for _, id := range ids {
		record := w.read(id)
		if record == nil || (record.Trimmed != nil) != want {
			w.Fatalf("the stored record is %+v; trimmed should be %t", record, want)
		}
		w.mu.Lock()
		outputs := len(w.outputs[id])
		w.mu.Unlock()
		if want && outputs > 0 {
			w.Fatalf("job %s is trimmed, and its output is still stored", id)
		}
	}
}

// failWithEvidence is a script whose jobs leave two log lines, a log tail and 30 kB of output.
func failWithEvidence(ctx context.Context, job *Job) (string, error) {
	job.Logf(Info, "waiting")
	job.Decide(Failed, &judge.Failure{Reason: "NonZeroExit", ExitCode: new(int32(3)), LogTail: "no database"})
	return "done", job.OutputKeeper("").Save(ctx, make([]byte, 30_000), 30_000, "")
}

func TestATrimmedJobKeepsItsVerdictAndSaysWhatItLacks(t *testing.T) {
	inWorld(t, func(w *world) {
		w.limits.Bytes = 20_000
		r := w.leaderWith(failWithEvidence)
		id := r.submit(keyed("k"))
		whole := r.get(id)
		pass(time.Minute)

		other := w.follower()
		job := other.get(other.submit(keyed("k")))
		if job.ID != id || job.Status != Failed || *job.Error.ExitCode != 3 || job.Error.LogTail != "" || !job.Result.OutputTruncated {
			w.Errorf("the job is %+v, with the error %+v", job, job.Error)
		}
		if want := []Line{{Seq: 3, Time: job.FinishedAt, Level: Warning, Message: detailsDropped}}; !slices.Equal(job.Log, want) {
			w.Errorf("its log is %+v", job.Log)
		}
		for _, shown := range []*Record{job, other.List(Filter{}).Items[0]} {
			if !slices.Equal(shown.Warnings, []judge.Warning{{Reason: WarningDetailsDropped, Message: detailsDropped}}) {
				w.Errorf("its warnings are %+v", shown.Warnings)
			}
		}
		// A reader may have got the record just before it was trimmed.
		for _, record := range []*Record{job, whole} {
			_, err := other.Output(w.Context(), record, "")
			w.wantError(err, ErrOutputDropped)
		}
		if trimmed := r.seen().trimmed; trimmed != 1 {
			w.Errorf("%d jobs were counted as trimmed", trimmed)
		}
	})
}

func TestTrimmingOutlastsAFaultAtEachOfItsCalls(t *testing.T) {
	for _, verb := range []string{"delete output", "update"} {
		for _, f := range []fault{outage, lostAnswer, falseConflict} {
			inWorld(t, func(w *world) {
				w.limits.Bytes = 20_000
				r := w.leaderWith(failWithEvidence)
				id := r.submit(keyed("k"))
				r.store.fail(w.first(1, verb, f))
				pass(time.Minute)
				w.wantTrimmed(true, id)
			})
		}
	}
}

func TestTrimmingIsNoNewsToThoseWhoFollowAllJobs(t *testing.T) {
	inWorld(t, func(w *world) {
		w.limits.Bytes = 20_000
		r := w.leaderWith(failWithEvidence)
		id := r.submit(keyed("k"))
		ended := w.read(id).Revision
		// The first reader is there while the job is trimmed, and the second resumes afterwards.
		for reader := range 2 {
			ctx, cancel := context.WithTimeout(w.Context(), time.Minute)
			for change := range r.Changes(ctx, Filter{}, &ended) {
				if change.Job != nil {
					w.Errorf("reader %d was told of %+v", reader, change.Job)
				}
			}
			cancel()
			w.wantTrimmed(true, id)
		}
	})
}
