package httpapi

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
)

const wholeApp = `{"version": "v8", "image": "shop:v8", "release_summary": "coupons", "envs": {"A": "secret"}, "processes": {"web": {}, "worker": {}}}`

func TestTheHistoryIsListedOrSaidToBeUnreadable(t *testing.T) {
	f := newFixture(t)
	f.cluster.history.Entries = nil
	f.get(shop + "/releases").json(`{"items": []}`)

	release, err := spec.AllowNone.ReadRelease("shop", []byte(wholeApp))
	equal(t, "reading", err, nil)
	entry := history.NewEntry(release, history.Job{ID: jobID, By: "ann", AcceptedAt: noon()})
	f.cluster.history.NoteRelease(entry, history.Job{ID: "later", By: "ci", AcceptedAt: noon().Add(time.Hour)},
		map[string]history.Ran{"web": {Build: build.Build{Digest: "sha256:a1"}}, "worker": {}})
	f.cluster.live = map[string]history.Template{"web": {Version: "v8"}, "worker": {Version: "v8"}}
	f.get(shop + "/releases").json(`{"items": [{"version": "v8", "image": "shop:v8", "summary": "coupons", "processes": ["web", "worker"],
		"created_at": "2026-03-02T12:00:00Z", "created_by": "ann", "job_id": "` + jobID + `", "current": true, "abandoned": false, "meta": {},
		"last_released_at": "2026-03-02T13:00:00Z", "last_released_by": "ci", "last_job_id": "later", "digests": {"web": "sha256:a1"}}]}`)

	f.cluster.err = fmt.Errorf("%w: it is damaged", history.ErrUnreadable)
	contains(t, f.get(shop+"/releases").problem(http.StatusConflict).Detail, "damaged")
}
