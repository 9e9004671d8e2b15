package jobs

import (
	"context"
	"testing"
	"time"
)

// sayAll calls every setter with the same values each time.
func sayAll(ctx context.Context, job *Job) error {
	job.Logf(Info, "waiting for %d pods", 3)
	job.SetStage("starting")
	job.SetProgress(Progress{Desired: 3, BlockedBy: Blocker{"Unschedulable", "no room"}})
	job.SetDeadline(job.Record().CreatedAt.Add(time.Hour).In(time.FixedZone("east", 3600)))
	job.SetState([]byte(`{"step":2}`))
	job.SetResult(func(r *Result) { r.ExitCode = new(int32(3)) })
	if err := job.OutputKeeper("").Save(ctx, nil, 0, ""); err != nil {
		return err
	}
	return job.Checkpoint(ctx)
}

func TestJobsThatWaitOrResumeWriteNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		script := func(ctx context.Context, job *Job) (string, error) {
			for ctx.Err() == nil {
				if err := sayAll(ctx, job); err != nil {
					return "", err
				}
				time.Sleep(time.Minute)
			}
			return "", ctx.Err()
		}
		old := w.leaderWith(script)
		running := old.submit(locking("web"))
		old.submit(locking("web"))
		pass(time.Hour)
		if writes := len(old.store.made("update")); writes != 2 {
			w.Errorf("%d updates, want one job's first checkpoint and the other's order", writes)
		}
		old.resign()

		next := w.leaderWith(script)
		pass(time.Hour)
		next.wantExecuting(running)
		if len(next.store.made()) != 1 {
			w.Errorf("the new leader called %v, want one list", next.store.calls)
		}
	})
}

func TestOutputIsStoredBesideTheRecord(t *testing.T) {
	inWorld(t, func(w *world) {
		r, other := w.leader(), w.follower()
		id := r.submit(free())
		if output, err := other.Output(w.Context(), other.get(id), ""); output != nil || err != nil || len(other.store.made()) != 0 {
			w.Errorf("a job with no output gave %q, %v", output, err)
		}

		r.store.fail(w.first(2, "put output", outage))
		w.wantError(r.job(id).OutputKeeper("").Save(w.Context(), []byte("hello"), 900, ""), nil)
		r.succeed(id)
		record := other.get(id)
		output, err := other.Output(w.Context(), record, "")
		if string(output) != "hello" || err != nil || *record.Output != (OutputSize{Stored: 5, Printed: 900}) {
			w.Errorf("got %q, %v, of size %+v", output, err, record.Output)
		}
	})
}

func TestTimeInAStageAddsUpAndIsNeverNegative(t *testing.T) {
	start := time.Unix(1000, 0)
	record := Record{Work: Work{Stage: "pulling"}, StageSince: start}
	record.enterStage("starting", start.Add(1500*time.Millisecond))
	earlier := record
	record.enterStage("pulling", start) // The next leader's clock is behind.
	record.enterStage("running", start.Add(time.Second))
	if record.Timings["pulling"] != 2.5 || record.Timings["starting"] != 0 || earlier.Timings["pulling"] != 1.5 {
		t.Errorf("the timings are %v, and those of an earlier version %v", record.Timings, earlier.Timings)
	}
}
