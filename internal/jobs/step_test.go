package jobs

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
)

var someStages = []string{StageQueued, StageApplying, "pulling", "running"}

func stepped() Submission {
	s := locking("")
	s.Steps = []Step{NewStep("check", 0), NewStep("web", 1), NewStep("worker", 1), NewStep("watch", 2)}
	return s
}

func (e execution) begin(name string) *StepTask {
	step := e.Step(context.Background(), name, someStages)
	step.Begin()
	return step
}

func TestAJobSumsUpItsSteps(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		id := r.submit(stepped())
		job, late := r.job(id), time.Now().Add(time.Hour).UTC()
		check := job.begin("check")
		check.SetProgress(Progress{Desired: 9})
		check.End(Succeeded, nil)

		web, worker := job.begin("web"), job.begin("worker")
		web.SetStage("running")
		web.SetProgress(Progress{Desired: 3, Ready: 3})
		web.SetDeadline(late)
		worker.SetStage("pulling")
		worker.SetProgress(Progress{Desired: 1, BlockedBy: Blocker{"Slow", "slow"}})
		worker.SetState([]byte(`"own"`))
		worker.Logf(Info, "pulling")
		record := job.Record()
		if record.Stage != "pulling" || record.Progress != (Progress{Desired: 4, Ready: 3, BlockedBy: Blocker{"Slow", "slow"}}) ||
			!record.Deadline.Equal(late) || record.Verdict != nil || record.State != nil || web.Work().State != nil {
			w.Errorf("the job is %+v", record)
		}

		web.End(Failed, &judge.Failure{Reason: "CrashLoop"})
		r.succeed(id)
		var statuses []Status
		for _, step := range w.read(id).Steps {
			if statuses = append(statuses, step.Status); step.State != nil || step.Error != nil {
				w.Errorf("the finished job keeps %+v", step)
			}
		}
		if log := messages(w.read(id)); !slices.Equal(statuses, []Status{Succeeded, Failed, Canceled, Skipped}) || log[1] != "worker: pulling" {
			w.Errorf("the steps are %v, and the log is %q", statuses, log)
		}
	})
}

func TestAStepResumesFromItsOwnStateAndAnEndedOneDoesNotBeginAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		id := r.submit(stepped())
		r.job(id).begin("check").End(Succeeded, nil)
		web := r.job(id).begin("web")
		web.SetState([]byte(`"stored"`))
		w.wantError(web.Job().Checkpoint(w.Context()), nil)
		r.resign()

		job := w.leader().job(id)
		web = job.begin("web")
		worker := job.begin("worker")
		if job.begin("check").Step().Status != Succeeded || !web.Resumed() || worker.Resumed() || string(web.Work().State) != `"stored"` {
			w.Errorf("the steps resumed as %+v", job.Record().Steps)
		}
	})
}

func TestOnlyACallersCancelAbortsAJobWithSteps(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leaderWith(untilAborted)
		id, later := r.submit(stepped()), locking("web")
		later.Supersede = true
		r.submit(later)
		pass(time.Minute)
		r.resign()
		r.lead()
		pass(time.Minute)
		w.wantStatus(Running, id)
		r.cancel(id)
		w.wantStatus(Canceled, id)
	})
}

func untilAborted(ctx context.Context, job *Job) (string, error) {
	select {
	case <-job.Aborted().Done():
		job.Decide(Canceled, nil)
		return "done", nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
