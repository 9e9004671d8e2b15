package httpapi

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler"
)

func TestStartAnswersWithTheStoredJob(t *testing.T) {
	for _, tt := range []struct{ path, body, kind, target string }{
		{"/deploy", release, "deploy", "web"},
		{"/pods", `{"name": "one", ` + release[1:], "create", "one"},
		{"/terminate", `{"app_type": "web"}`, "terminate", "web"},
	} {
		f := newFixture(t)
		got := f.post(shop+tt.path, tt.body, "Content-Type", "application/x-www-form-urlencoded").
			status(http.StatusAccepted).header("Location", jobPath).header("Retry-After", "1").header("Preference-Applied", "")
		equal(t, "id", decode[client.Job](got).ID, jobID)
		sub := f.jobs.submitted[0]
		equal(t, "submission", []string{sub.Kind, sub.Namespace, sub.Target, sub.CreatedBy}, []string{tt.kind, "shop", tt.target, "anonymous"})
	}
}

func TestDeletePodTargetsTheLivePod(t *testing.T) {
	f := newFixture(t)
	f.do(f.request(http.MethodDelete, shop+"/pods/absent", "")).problem(http.StatusNotFound)
	f.do(f.request(http.MethodDelete, podPath+"?ignore_stuck=true", "")).status(http.StatusAccepted).header("Location", jobPath)
	want := scheduler.PlanTerminate(spec.Terminate{Namespace: "shop", Pod: podName, UID: "live-uid", IgnoreStuck: true})
	want.CreatedBy = "anonymous"
	equal(t, "submissions", f.jobs.submitted, []jobs.Submission{want})
}

func TestRenderStartsNothing(t *testing.T) {
	f := newFixture(t)
	got := decode[client.Manifests](f.post(shop+"/render", release).status(http.StatusOK))
	equal(t, "names", []string{got.Pod.Namespace, got.Deployment.Name}, []string{"shop", "shop-web"})
	equal(t, "jobs started", len(f.jobs.submitted), 0)
}

func TestRefusedRequestsStartNothing(t *testing.T) {
	f := newFixture(t)
	f.post(shop+"/deploy", `{"image": `).problem(http.StatusBadRequest)
	f.post(shop+"/terminate", "").invalid("app_type")
	f.post(shop+"/pods", release).invalid("name")
	f.post(shop+"/deploy?wait=soon&dry=1", `{"replicas": -1, `+release[1:]).invalid("wait", "replicas", "dry")

	cut := f.request(http.MethodPost, shop+"/deploy", "")
	cut.Body = io.NopCloser(io.MultiReader(strings.NewReader(release), iotest.ErrReader(errors.New("cut"))))
	f.do(cut).problem(http.StatusBadRequest)

	equal(t, "jobs started", len(f.jobs.submitted), 0)
}

func TestBodyLimit(t *testing.T) {
	f := newFixture(t)
	largest := release + strings.Repeat(" ", 256<<10-len(release))
	f.post(shop+"/deploy", largest).status(http.StatusAccepted)
	f.post(shop+"/deploy", largest+" ").problem(http.StatusRequestEntityTooLarge)

	chunked := f.request(http.MethodPost, shop+"/deploy", largest+" ")
	chunked.ContentLength = -1
	f.do(chunked).problem(http.StatusRequestEntityTooLarge)
}
