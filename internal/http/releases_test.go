package httpapi

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/podsvc/podsvc/internal/scheduler/history"
	"github.com/podsvc/podsvc/internal/scheduler/inspect"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

const wholeApp = `{"version": "v8", "image": "shop:v8", "release_summary": "coupons", "envs": {"A": "secret"}, "processes": {"web": {}, "worker": {}}}`

func TestTheHistoryIsListedOrSaidToBeUnreadable(t *testing.T) {
	f := newFixture(t)
	f.get(shop + "/releases").json(`{"items": []}`)

	release, err := spec.AllowNone.ReadRelease("shop", []byte(wholeApp))
	equal(t, "reading", err, nil)
	f.inspector.releases = []inspect.Release{{Entry: history.NewEntry(release, noon(), "ann", jobID), Current: true}}
	f.get(shop + "/releases").json(`{"items": [{"version": "v8", "image": "shop:v8", "summary": "coupons", "processes": ["web", "worker"],
		"created_at": "2026-03-02T12:00:00Z", "created_by": "ann", "job_id": "` + jobID + `", "current": true}]}`)

	f.inspector.err = fmt.Errorf("%w: it is damaged", history.ErrUnreadable)
	contains(t, f.get(shop+"/releases").problem(http.StatusConflict).Detail, "damaged")
}

func TestOnlyARequestThatTheFirstReleaseWouldMisreadHasFormatTwo(t *testing.T) {
	for _, each := range []struct {
		path, body string
		format     int
	}{
		{"/deploy", release, 0},
		{"/deploy", `{"image": "shop:v7", "version": "v7", "app_type": "web", "watch_seconds": 0, "volumes": []}`, 0},
		{"/deploy", `{"image": "shop:v7", "version": "v7", "app_type": "web", "watch_seconds": 5}`, 2},
		{"/run", `{"image": "shop:v7", "version": "v7", "service_account": "app"}`, 2},
		{"/run", `{"from": "web"}`, 2},
		{"/releases", wholeApp, 2},
		{"/rollback", "", 2},
	} {
		f := newFixture(t, func(cfg *Config) { cfg.Manifest.Allowed = spec.AllowAll })
		f.post(shop+each.path, each.body).status(http.StatusAccepted)
		equal(t, each.path+" "+each.body, f.jobs.submitted[0].Format, each.format)
	}
}
