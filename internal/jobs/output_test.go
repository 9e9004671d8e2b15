package jobs

import (
	"context"
	"strings"
	"testing"
	"time"
)

func TestAStepsOutputIsItsOwnAndOutlastsItsLeader(t *testing.T) {
	inWorld(t, func(w *world) {
		old, began := w.leader(), time.Now()
		id := old.submit(free())
		job := old.job(id)
		job.PlanSteps([]Step{NewStep("verify", 0)})
		job.OutputKeeper("verify").SetFirstOutputAt(began)
		w.wantError(job.OutputKeeper("").Save(w.Context(), []byte("migrated"), 8, "a"), nil)
		w.wantError(job.OutputKeeper("verify").Save(w.Context(), []byte("fine"), 40, "b"), nil)
		w.wantError(job.Checkpoint(w.Context()), nil)
		old.resign()

		next := w.leader()
		keeper := next.job(id).OutputKeeper("verify")
		keeper.SetFirstOutputAt(began.Add(time.Hour))
		if saved, err := keeper.Saved(w.Context()); string(saved) != "fine" {
			w.Errorf("the next leader finds %q, %v", saved, err)
		}
		next.succeed(id)
		record := next.get(id)
		if note := record.OutputOf("verify"); *note.Output != (OutputSize{4, 40, "b"}) || !note.FirstOutputAt.Equal(began) || !record.FirstOutputAt.IsZero() {
			w.Errorf("the step has %+v, and the job %+v", note, record.OutputNote)
		}
		for step, want := range map[string]string{"": "migrated", "verify": "fine", "other": ""} {
			if got, err := next.Output(w.Context(), record, step); string(got) != want || err != nil {
				w.Errorf("the output of %q is %q, %v", step, got, err)
			}
		}
	})
}

func TestAllOutputsAreCountedAndTrimmed(t *testing.T) {
	// In each case, the step's output is what takes the store over its limit.
	for _, own := range []int{0, 15_000} {
		inWorld(t, func(w *world) {
			w.limits.Bytes = 20_000
			r := w.leaderWith(func(ctx context.Context, job *Job) (string, error) {
				job.PlanSteps([]Step{NewStep("verify", 0)})
				job.Decide(Succeeded, nil)
				for step, size := range map[string]int{"": own, "verify": 25_000 - own} {
					w.wantError(job.OutputKeeper(step).Save(ctx, []byte(strings.Repeat("a", size)), int64(size), ""), nil)
				}
				return "done", nil
			})
			id := r.submit(keyed("k"))
			pass(time.Minute)
			w.wantTrimmed(true, id)
			record := r.get(id)
			_, err := r.Output(w.Context(), record, "verify")
			w.wantError(err, ErrOutputDropped)
			if record.bytes() != int64(record.Size) || record.Result.OutputTruncated != (own > 0) {
				w.Errorf("the trimmed job takes %d bytes, and has the result %+v", record.bytes(), record.Result)
			}
		})
	}
}
