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

func TestTheWaitingLineOfAReleaseNamesEachThingThatItWaitsFor(t *testing.T) {
	running := func(name, stage string, ready int) jobs.Step {
		return jobs.Step{Name: name, Status: jobs.Running, Work: jobs.Work{Stage: stage, Progress: jobs.Progress{Desired: 1, Ready: ready}}}
	}
	watched, verifying := running("canary:web", "watching", 1), running("verify_command", "running", 1)
	for want, steps := range map[string][]jobs.Step{
		"the release command is running":                                                               {running("release_command", "running", 1), jobs.NewStep("canary:web", 1)},
		"starting the canaries, with 1 of 2 pods ready":                                                {watched, running("canary:worker", "pulling", 0)},
		"the canaries are ready, and being watched beside the old pods":                                {watched, {Name: "canary:worker", Status: jobs.Skipped}},
		"the canaries are ready, and being watched beside the old pods; the verify command is running": {watched, verifying},
		"the verify command is running":                                                                {verifying, {Name: "rollout:web", Status: jobs.Succeeded}},
		"2 of 8 pods ready; the verify command has not started, in stage applying":                     {running("verify_command", "applying", 0), running("rollout:web", "starting", 0)},
	} {
		job := jobs.Record{Status: jobs.Running, Steps: steps, Work: jobs.Work{Progress: jobs.Progress{Desired: 8, Ready: 2}}}
		if got := WaitingLine(&job, time.Time{}); got != "waited 0s: "+want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestATypesPodsHaveUntilTheDeadlineOfWhatTheyWaitFor(t *testing.T) {
	ofCanary, ofRollout, ofJob := time.Unix(100, 0), time.Unix(200, 0), time.Unix(300, 0)
	for _, c := range []struct {
		canary, rollout jobs.Status
		want            time.Time
	}{
		{jobs.Queued, jobs.Queued, time.Time{}},
		{jobs.Running, jobs.Queued, ofCanary},
		{jobs.Succeeded, jobs.Queued, ofJob},
		{jobs.Skipped, jobs.Queued, time.Time{}},
		{jobs.Failed, jobs.Queued, time.Time{}},
		{jobs.Succeeded, jobs.Running, ofRollout},
		{jobs.Succeeded, jobs.Succeeded, ofJob},
	} {
		job := &jobs.Record{ID: "j", Work: jobs.Work{Deadline: ofJob}, Steps: []jobs.Step{
			{Name: "canary:web", Status: c.canary, Work: jobs.Work{Deadline: ofCanary}},
			{Name: "rollout:web", Status: c.rollout, Work: jobs.Work{Deadline: ofRollout}},
		}}
		if got := ChangeOf(job, "web"); got.JobID != "j" || !got.Deadline.Equal(c.want) {
			t.Errorf("%+v: got %+v", c, got)
		}
		if got := ChangeOf(job, "worker"); got.JobID != "" {
			t.Errorf("%+v: another type gets %+v", c, got)
		}
	}
}
