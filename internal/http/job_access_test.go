package httpapi

import (
	"net/http"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/judge"
)

func TestEvidenceIsShownToThoseWhoCouldReadIt(t *testing.T) {
	for _, tt := range []struct {
		name   string
		rights []string
		broken string
		shown  []string
	}{
		{"a starter", nil, "", nil},
		{"a reader of pods", []string{listPods}, "", []string{"job-ahead"}},
		{"a reader of logs", []string{listPods, getPodLogs}, "", []string{"job-ahead", "last-words"}},
		{"a reader of events", []string{listPods, listEvents}, "", []string{"job-ahead", "back-off"}},
		{"a failed review", []string{listPods, getPodLogs, listEvents}, getPodLogs, []string{"job-ahead"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f, alice := newGuarded(t, append(tt.rights, createDeployments, updateDeployments)...)
			alice.broken, f.jobs.job.Progress.WaitingFor = tt.broken, "job-ahead"
			f.jobs.job.Error = &judge.Failure{
				Reason: "CrashLoop", LogTail: "last-words", Events: []judge.Event{{Time: noon(), Type: "Warning", Message: "back-off"}},
			}
			answers := []answer{
				f.post(shop+"/deploy", release).status(http.StatusAccepted),
				f.post(jobPath+"/cancel", "").status(http.StatusAccepted),
			}
			if tt.broken != "" {
				f.get(jobPath).problem(http.StatusServiceUnavailable)
			} else if tt.rights != nil {
				answers = append(answers, f.get(jobPath).status(http.StatusOK))
			}
			for _, got := range answers {
				var shown []string
				for _, part := range []string{"job-ahead", "last-words", "back-off"} {
					if strings.Contains(got.Body.String(), part) {
						shown = append(shown, part)
					}
				}
				equal(t, got.to, shown, tt.shown)
			}
			equal(t, "the record's log tail", f.jobs.job.Error.LogTail, "last-words")
		})
	}
}

func TestHiddenJobIsLikeOneThatNeverWas(t *testing.T) {
	f, alice := newGuarded(t)
	absent := f.get("/v1/jobs/" + strings.Replace(jobID, "0", "1", 1)).problem(http.StatusNotFound).Detail
	// podsvc does not serve kube-system, so no right counts there.
	alice.rights["kube-system"] = []string{listPods, getPodLogs, createDeployments, updateDeployments}
	for _, f.jobs.job.Namespace = range []string{"shop", "kube-system"} {
		for _, got := range []answer{f.get(jobPath), f.get(jobPath + "/logs"), f.get(jobPath + "/output"), f.post(jobPath+"/cancel", "")} {
			equal(t, got.to, got.problem(http.StatusNotFound).Detail, absent)
		}
	}
	equal(t, "canceled by", f.jobs.canceledBy, "")
}

func TestJobListShowsWhatTheCallerMaySee(t *testing.T) {
	f, alice := newGuarded(t)
	for _, namespace := range []string{"shop", "bank", "kube-system"} {
		job := *f.jobs.job
		job.Namespace = namespace
		f.jobs.page.Items = append(f.jobs.page.Items, &job)
	}
	for readable, want := range map[string]string{"shop": "shop", "": "shop bank", "kube-system": "", "other": ""} {
		alice.rights = map[string][]string{readable: {listPods}}
		list := decode[client.JobList](f.get("/v1/jobs").status(http.StatusOK))
		seen := convertAll(list.Items, func(job client.Job) string { return job.Namespace })
		equal(t, "with rights in "+readable, strings.Join(seen, " "), want)
	}

	alice.broken = listPods
	f.get("/v1/jobs").problem(http.StatusServiceUnavailable)
	f.get("/v1/jobs?namespace=shop").problem(http.StatusServiceUnavailable)
}
