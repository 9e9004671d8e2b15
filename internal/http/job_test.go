package httpapi

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
)

func TestQueuedJobHasEveryField(t *testing.T) {
	f := newFixture(t)
	f.jobs.job.Progress.WaitingFor = "ahead"
	f.jobs.job.Input, f.jobs.job.State = json.RawMessage(`"a secret"`), json.RawMessage(`"another"`)
	f.get(jobPath).header("Retry-After", "1").json(`{
		"id": "` + jobID + `", "kind": "deploy", "namespace": "shop", "target": "", "version": "", "image": "",
		"status": "queued", "stage": "queued", "created_by": "", "created_at": "2026-03-02T12:00:00Z",
		"started_at": null, "finished_at": null, "deadline": null, "command": [], "replicas": null, "cancel": null,
		"progress": {"desired": 0, "ready": 0, "terminating": 0, "blocked_by": null, "waiting_for": "ahead"},
		"error": null, "steps": [], "warnings": [], "meta": {}, "timings": {},
		"result": {"rolled_back": false, "rollback_error": null, "exit_code": null, "output_truncated": false}}`)
}

func TestFailedJobCarriesItsEvidence(t *testing.T) {
	f := newFixture(t)
	f.jobs.job = &jobs.Record{
		ID: jobID, Kind: "deploy", Namespace: "shop", Target: "web", Version: "v7", Image: "shop:v7",
		Command: []string{"rake", "migrate"}, Replicas: new(int32(0)), CancelRequest: jobs.CancelRequest{CanceledBy: "bob", SupersededBy: "later"},
		Status: jobs.Failed, Work: jobs.Work{
			Stage:    "starting",
			Deadline: noon().Add(time.Hour),
			Progress: jobs.Progress{Desired: 3, Ready: 1, Terminating: 2, BlockedBy: jobs.Blocker{Reason: "Slow", Message: "slow"}},
			Error: &judge.Failure{
				Reason: "CrashLoop", Message: "it ends", Hint: "read the log", Step: "rollout:web", Pod: "p", Container: "c", ExitCode: new(int32(0)),
				Events: []judge.Event{{Time: noon(), Type: "Warning", Reason: "BackOff", Message: "again", Count: 3}}, LogTail: "bye\n",
			},
			Result: jobs.Result{RolledBack: true, RollbackError: "late", ExitCode: new(int32(3)), OutputTruncated: true},
		}, CreatedBy: "ann", CreatedAt: noon().In(time.FixedZone("", 3600)),
		StartedAt: noon().Add(time.Second), FinishedAt: noon().Add(time.Minute), Warnings: []judge.Warning{{Reason: "SidecarFailed", Message: "it exited"}},
		Steps:   []jobs.Step{{Name: "rollout:web", Status: jobs.Failed, Work: jobs.Work{Stage: "starting", State: json.RawMessage(`"a secret"`)}, StartedAt: noon()}},
		Timings: map[string]float64{"starting": 1.23456},
	}
	f.get(jobPath).header("Retry-After", "").json(`{
		"id": "` + jobID + `", "kind": "deploy", "namespace": "shop", "target": "web", "version": "v7", "image": "shop:v7",
		"command": ["rake", "migrate"], "replicas": 0, "cancel": {"by": "bob", "superseded_by": "later"},
		"status": "failed", "stage": "starting", "created_by": "ann", "created_at": "2026-03-02T12:00:00Z",
		"started_at": "2026-03-02T12:00:01Z", "finished_at": "2026-03-02T12:01:00Z", "deadline": "2026-03-02T13:00:00Z",
		"progress": {"desired": 3, "ready": 1, "terminating": 2, "blocked_by": {"reason": "Slow", "message": "slow"}, "waiting_for": null},
		"steps": [{"name": "rollout:web", "status": "failed", "stage": "starting", "started_at": "2026-03-02T12:00:00Z", "finished_at": null,
			"progress": {"desired": 0, "ready": 0, "terminating": 0, "blocked_by": null, "waiting_for": null}}],
		"error": {"reason": "CrashLoop", "message": "it ends", "hint": "read the log", "step": "rollout:web", "pod": "p", "container": "c", "exit_code": 0,
			"events": [{"time": "2026-03-02T12:00:00Z", "type": "Warning", "reason": "BackOff", "message": "again", "count": 3}],
			"log_tail": "bye\n"},
		"result": {"rolled_back": true, "rollback_error": "late", "exit_code": 3, "output_truncated": true},
		"warnings": [{"reason": "SidecarFailed", "message": "it exited"}], "meta": {}, "timings": {"starting": 1.235}}`)
}

func TestAbsentJob(t *testing.T) {
	f := newFixture(t)
	f.get("/v1/jobs/absent?wait=60").problem(http.StatusNotFound)
	f.get("/v1/jobs/absent/logs").problem(http.StatusNotFound)
}

func TestJobLogResumesAtItsCursor(t *testing.T) {
	f := newFixture(t)
	f.jobs.job.Log = []jobs.Line{
		{Seq: 1, Time: noon(), Level: jobs.Info, Message: "first"},
		{Seq: 2, Time: noon(), Level: jobs.Error, Message: "second"},
	}
	log := decode[client.JobLog](f.get(jobPath+"/logs").header("Retry-After", "1"))
	equal(t, "lines, next and done", []any{len(log.Items), log.Next, log.Done}, []any{2, 2, false})
	contains(t, log.Waiting, "queued")

	f.jobs.job.Status = jobs.Failed
	f.get(jobPath+"/logs?after=1").header("Retry-After", "").json(`{"next": 2, "done": true, "waiting": null,
		"items": [{"seq": 2, "time": "2026-03-02T12:00:00Z", "level": "error", "message": "second"}]}`)
	f.get(jobPath + "/logs?after=5").json(`{"next": 5, "done": true, "waiting": null, "items": []}`)
}

func TestJobListPassesOnItsFilterAndCursor(t *testing.T) {
	f := newFixture(t)
	f.get("/v1/jobs").json(`{"items": [], "next_cursor": null}`)
	equal(t, "default limit", f.jobs.filter.Limit, 50)

	cursor, err := jobs.ParseCursor("c7")
	if err != nil {
		t.Fatal(err)
	}
	f.jobs.page = jobs.Page{Items: []*jobs.Record{f.jobs.job}, Next: cursor}
	page := decode[client.JobList](f.get("/v1/jobs?namespace=shop&target=web&kind=deploy&status=queued,Running&status=failed&limit=1&cursor=c7"))
	equal(t, "job and cursor", []string{page.Items[0].ID, page.NextCursor}, []string{jobID, "c7"})
	f.jobs.filter.Visible = nil
	equal(t, "filter", f.jobs.filter, jobs.Filter{
		Namespace: "shop", Target: "web", Kind: "deploy", Limit: 1, Cursor: cursor,
		Statuses: []jobs.Status{jobs.Queued, jobs.Running, jobs.Failed},
	})
}
