package httpapi

import (
	"net/http"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/app/config"
	"github.com/podsvc/podsvc/internal/status"
)

const ownEnvs = `"envs": {"OWN": "hunter2", "BOTH": "hunter2"}`

func TestAReleaseIsReadBackWithNamesInPlaceOfValues(t *testing.T) {
	f := newFixture(t)
	f.serving(ownEnvs+`, "memory": "1G"`, map[string]string{"BOTH": "hunter2", "SET": "hunter2"})
	got := f.get(shop + "/releases/v8").status(http.StatusOK)
	details := decode[client.ReleaseDetails](got)
	equal(t, "request", details.Request, map[string]any{
		"version": "v8", "image": "shop:v8", "memory": "1G", "env_names": []any{"BOTH", "OWN"}, "processes": map[string]any{"web": map[string]any{}},
	})
	equal(t, "the rest", []any{details.ConfigNames, details.Meta["user"], details.Current}, []any{[]string{"BOTH", "SET"}, "ann", true})
	equal(t, "a value is shown", strings.Contains(got.Body.String(), "hunter2"), false)
	contains(t, f.get(shop+"/releases/v9").problem(http.StatusNotFound).Detail, "the history has v8")
}

func TestTheConfigIsListedWithTheSourceOfEachName(t *testing.T) {
	f := newFixture(t)
	f.get(shop + "/config").json(`{"version": "", "items": []}`)
	f.serving(ownEnvs, nil)
	f.cluster.configNames = []string{"BOTH", "SET"}
	f.get(shop + "/config").json(`{"version": "v8", "items": [{"name": "BOTH", "source": "config"}, {"name": "OWN", "source": "release"}, {"name": "SET", "source": "config"}]}`)
	f.cluster.err = config.ErrUnreadable
	f.get(shop + "/config").problem(http.StatusConflict)
}

func TestADiffIsFromTheVersionThatIsAskedFor(t *testing.T) {
	f := newFixture(t)
	f.get(shop + "/releases/v8/diff?from=v3").json(`{"version": "v8", "from": "v3", "processes": [], "variables": {"added": [], "changed": [], "removed": []}}`)
	f.cluster.err = status.ErrNoRelease
	f.get(shop + "/releases/v8/diff").problem(http.StatusNotFound)
}

func TestReadingReleasesAndTheConfigTakesTheRightToListPods(t *testing.T) {
	for _, path := range []string{"/config", "/releases/v7", "/releases/v7/diff"} {
		f, alice := newGuarded(t, listPods)
		f.get(shop + path).status(http.StatusOK)
		alice.rights = map[string][]string{"other": {listPods}}
		f.get(shop + path).problem(http.StatusForbidden)
	}
}
