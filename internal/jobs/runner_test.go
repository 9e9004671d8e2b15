package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
)

func TestJobsOfOneTypeTakeTurnsInOrderOfAcceptance(t *testing.T) {
	inWorld(t, func(w *world) {
		replicas := []*replica{w.leader(), w.follower()}
		var ids []string
		for i := range 6 {
			// Keyed ids follow no order, and the clock stands still.
			s := locking("web")
			s.IdempotencyKey = fmt.Sprint(i)
			ids = append(ids, replicas[i%2].submit(s))
		}
		for _, id := range ids {
			replicas[0].wantExecuting(id)
			replicas[0].succeed(id)
		}
		replicas[0].wantStarted(ids...)
		replicas[1].wantStarted()
	})
}

func TestLockWithNoNameTakesItsTurnAgainstEveryType(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		web, worker := r.submit(locking("web")), r.submit(locking("worker"))
		all, cron := r.submit(locking("")), r.submit(locking("cron"))
		elsewhere := locking("web")
		elsewhere.Namespace = "blog"
		blog, run := r.submit(elsewhere), r.submit(free())

		r.wantExecuting(web, worker, blog, run)
		r.succeed(worker)
		r.wantExecuting(web, blog, run)
		r.succeed(web)
		r.wantExecuting(all, blog, run)
		r.succeed(all)
		r.wantExecuting(cron, blog, run)
	})
}

func TestSupersedeCancelsTheJobsAheadAndStartsNoneOfThem(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leader()
		running, queued := r.submit(locking("web")), r.submit(locking("web"))
		otherType := r.submit(locking("worker"))
		s := locking("web")
		if doomed := r.Superseded(s); doomed != nil {
			w.Errorf("a plain submission would cancel %v", doomed)
		}
		s.Supersede = true
		if doomed := r.Superseded(s); len(doomed) != 2 || doomed[0].ID != queued || doomed[1].ID != running {
			w.Errorf("it would cancel %v", doomed)
		}

		r.store.fail(w.first(20, "update", outage))
		newest := r.submit(s)
		behind := r.submit(locking("web"))
		pass(time.Minute)
		w.wantStatus(Canceled, running, queued)
		w.wantStatus(Queued, behind)
		r.wantStarted(running, otherType, newest)
		if closing := messages(w.read(queued))[0]; !strings.Contains(closing, newest) {
			w.Errorf("%q does not name the superseding job", closing)
		}
	})
}

func TestSupersedingJobWaitsForTheCleanUp(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leaderWith(func(ctx context.Context, job *Job) (string, error) {
			if job.Record().Supersede {
				return succeedAtOnce(ctx, job)
			}
			<-job.Canceled().Done()
			job.Decide(Canceled, nil)
			time.Sleep(time.Minute)
			return "rolled back", nil
		})
		s := locking("")
		s.Supersede = true
		old, newest := r.submit(locking("web")), r.submit(s)
		pass(time.Minute - time.Second)
		r.wantStarted(old)
		pass(time.Second)
		w.wantStatus(Succeeded, newest)
	})
}

func TestFinishedRecordTellsTheWholeStory(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.follower()
		r.script = func(_ context.Context, job *Job) (string, error) {
			job.SetStage("starting")
			job.SetState([]byte(`{"previous":"hunter2"}`))
			job.SetProgress(Progress{Desired: 3, BlockedBy: Blocker{Reason: "Unschedulable"}})
			job.Logf(Info, "it failed")
			time.Sleep(3 * time.Second)
			job.Decide(Failed, &judge.Failure{Reason: "CrashLoop"})
			job.Decide(Succeeded, nil)
			job.SetStage("rolling_back")
			time.Sleep(4 * time.Second)
			return "it failed", nil
		}
		id := r.submit(free())
		pass(2 * time.Second)
		r.lead()
		pass(5 * time.Second)
		if record := r.get(id); record.Status != Running || record.Error == nil || record.Stage != "rolling_back" {
			w.Errorf("during the clean-up the job is %+v", record)
		}

		pass(time.Minute)
		record := r.get(id)
		got := fmt.Sprintln(record.Status, record.Stage, record.Error.Reason, record.Timings, record.Progress.BlockedBy,
			record.StartedAt.Sub(record.CreatedAt), record.FinishedAt.Sub(record.CreatedAt))
		if want := "failed starting CrashLoop map[queued:2 rolling_back:4 starting:3] { } 2s 9s\n"; got != want {
			w.Errorf("got %q, want %q", got, want)
		}
		if len(record.Log) != 2 || record.Log[1].Level != Error {
			w.Errorf("the log does not close with the verdict: %v", record.Log)
		}
		if !slices.Equal(r.seen().counted, []string{id}) {
			w.Errorf("counted %v", r.seen().counted)
		}
	})
}

func TestFaultEndsOneJobAsInternal(t *testing.T) {
	for name, fault := range map[string]func() error{
		"hunter2 panics":    func() error { panic("hunter2 panics") },
		"hunter2 fails":     func() error { return errors.New("hunter2 fails") },
		"without a verdict": func() error { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				r := w.leaderWith(func(ctx context.Context, job *Job) (string, error) {
					if job.Record().Version == "bad" {
						return "", fault()
					}
					return succeedAtOnce(ctx, job)
				})
				s := locking("web")
				s.Version = "bad"
				bad, good := r.submit(s), r.submit(locking("web"))
				w.wantStatus(Failed, bad)
				w.wantStatus(Succeeded, good)
				if record := w.read(bad); record.Error.Reason != ReasonInternal || strings.Contains(string(encoded(record)), "hunter2") {
					w.Errorf("the record is %s", encoded(record))
				}
				logged := fmt.Sprint(r.logs.FilterMessageSnippet("fault").All()[0].ContextMap())
				if !strings.Contains(logged, name) || !strings.Contains(logged, bad) {
					w.Errorf("podsvc's log lacks the cause or the id: %s", logged)
				}
			})
		})
	}
}

func TestPanicAfterTheVerdictKeepsIt(t *testing.T) {
	inWorld(t, func(w *world) {
		r := w.leaderWith(func(_ context.Context, job *Job) (string, error) {
			job.Decide(Succeeded, nil)
			job.SetResult(func(*Result) { panic("while cleaning up") })
			return "", nil
		})
		w.wantStatus(Succeeded, r.submit(free()))
	})
}
