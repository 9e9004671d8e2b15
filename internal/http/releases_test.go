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
