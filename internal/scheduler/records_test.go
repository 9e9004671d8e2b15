package scheduler

import (
	"testing"
	"time"

	"github.com/podsvc/podsvc/internal/jobs"
)

func TestWaitingLine(t *testing.T) {
	now := time.Unix(1000, 0)
	blocked := jobs.Progress{Desired: 3, Ready: 1, Terminating: 2, BlockedBy: jobs.Blocker{Reason: "Unschedulable"}}
	for want, record := range map[string]jobs.Record{
		"":                                  {Status: jobs.Failed},
		"queued for 0s":                     {Status: jobs.Queued, CreatedAt: now.Add(time.Minute)},
		"queued for 5s, behind job a":       {Status: jobs.Queued, CreatedAt: now.Add(-5 * time.Second), Work: jobs.Work{Progress: jobs.Progress{WaitingFor: "a"}}},
		"waited 0s: the command is running": {Kind: KindRun, Status: jobs.Running, Work: jobs.Work{Stage: "running", Progress: jobs.Progress{Desired: 1, Ready: 1}}, StartedAt: now},
		"waited 0s: the command has not started, in stage pulling": {Kind: KindRun, Status: jobs.Running, Work: jobs.Work{Stage: "pulling"}, StartedAt: now},
		"waited 0s: 0 of 0 pods ready":                             {Status: jobs.Running, StartedAt: now},
		"waited 1m0s: 1 of 3 pods ready, 2 terminating, blocked by Unschedulable": {
			Status: jobs.Running, StartedAt: now.Add(-time.Minute), Work: jobs.Work{Progress: blocked},
		},
	} {
		if got := WaitingLine(&record, now); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
