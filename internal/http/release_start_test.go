package httpapi

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/app/diff"
	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/scheduler"
	"github.com/podsvc/podsvc/internal/scheduler/rights"
	"github.com/podsvc/podsvc/internal/status"
)

const setPassword = `{"set": {"PASSWORD": "hunter2"}}`

// serving makes v8, with these members and this config, the app's only release and its current one.
func (f *fixture) serving(members string, config map[string]string) {
	release, err := spec.AllowNone.ReadRelease("shop", []byte(`{"version": "v8", "image": "shop:v8", "processes": {"web": {}}, `+members+`}`))
	equal(f.t, "reading", err, nil)
	f.cluster.history.Entries = []*history.Entry{history.NewEntry(release.WithConfig(config), history.Job{Meta: map[string]string{"user": "ann"}})}
	f.cluster.live = map[string]history.Template{"web": {Version: "v8"}}
}

func TestWhatIsInheritedTakesItsRightsAtAcceptance(t *testing.T) {
	const migrates, verifies = `"release_command": {"args": ["migrate"]}`, `"verify_command": {"args": ["check"]}`
	for _, tt := range []struct {
		serving, path, body string
		want                int
	}{
		{migrates, "/releases", `{"base": "current"}`, http.StatusForbidden},
		{migrates, "/releases", `{"base": "v8", "image": "shop:9"}`, http.StatusForbidden},
		{migrates, "/releases", `{"base": "current", "release_command": null}`, http.StatusAccepted},
		{`"prune": true`, "/releases", `{"base": "current"}`, http.StatusAccepted},
		{`"cpu": 1`, "/releases", `{"base": "current", "prune": true}`, http.StatusForbidden},
		{`"cpu": 1`, "/releases", `{"base": "current", ` + migrates + `}`, http.StatusForbidden},
		{migrates, "/plan", `{"base": "current"}`, http.StatusForbidden},
		{migrates, "/plan", `{"base": "current", "release_command": null}`, http.StatusOK},
		{migrates, "/config", setPassword, http.StatusAccepted},
		{verifies, "/config", setPassword, http.StatusForbidden},
	} {
		t.Run(tt.path+tt.body, func(t *testing.T) {
			f, _ := newGuarded(t, rights.ToRelease(spec.Release{}, nil)...)
			f.serving(tt.serving, nil)
			f.post(shop+tt.path, tt.body).status(tt.want)
			equal(t, "submitted", len(f.jobs.submitted) > 0, tt.want == http.StatusAccepted)
		})
	}
}

func TestAPlanAndAChangeOfConfigTakeEachRightOfARelease(t *testing.T) {
	all := rights.ToRelease(spec.Release{}, nil)
	for _, lacking := range all {
		f, _ := newGuarded(t, rights.Lacking(all, []string{lacking})...)
		contains(t, f.post(shop+"/config", setPassword).problem(http.StatusForbidden).Detail, lacking)
		contains(t, f.post(shop+"/plan", wholeApp).problem(http.StatusForbidden).Detail, lacking)
	}
}

func TestARightThatAJobMayComeToNeedIsStoredIfTheCallerHasIt(t *testing.T) {
	for _, more := range [][]string{nil, {rights.CreatePods}} {
		f, _ := newGuarded(t, append(rights.ToRelease(spec.Release{}, nil), more...)...)
		f.post(shop+"/config", setPassword).status(http.StatusAccepted)
		f.post(shop+"/releases", `{"base": "current"}`).status(http.StatusAccepted)
		for _, sub := range f.jobs.submitted {
			equal(t, sub.Kind, slices.Contains(sub.CallerRights, rights.CreatePods), more != nil)
			equal(t, sub.Kind, slices.Contains(sub.Rights, rights.CreatePods), false)
		}
	}
}

func TestAReleaseMayLackItsPortOnlyIfTheConfigHasOne(t *testing.T) {
	const probed = `{"image": "shop:9", "processes": {"web": {}}, "healthcheck": {"readinessProbe": {"tcpSocket": {}}}}`
	f := newFixture(t)
	f.post(shop+"/releases", probed).invalid("healthcheck.readinessProbe.tcpSocket.port")
	f.cluster.configNames = []string{"PORT"}
	f.post(shop+"/releases", probed).status(http.StatusAccepted)
	f.post(shop+"/releases", `{"cpu": "lots", `+probed[1:]).invalid("cpu")
	f.cluster.err = status.ErrUnavailable
	f.post(shop+"/releases", probed).problem(http.StatusServiceUnavailable)
}

func TestWhatIsWrongWithAnyBaseIsRefusedAndTheRestIsLeftToTheJob(t *testing.T) {
	f := newFixture(t)
	for _, path := range []string{"/releases", "/plan"} {
		f.post(shop+path, `{"base": "current", "memory": "lots"}`).invalid("memory")
		f.post(shop+path, `{"base": "current", "env_from": [{"secret": "vault"}]}`).invalid("env_from")
	}
	f.post(shop+"/config", `{}`).invalid("set")
	f.post(shop+"/releases", `{"base": "v99"}`).status(http.StatusAccepted)
	f.cluster.err = history.ErrUnreadable
	f.post(shop+"/config", setPassword).status(http.StatusAccepted)
	f.cluster.err = status.ErrUnavailable
	f.post(shop+"/config", setPassword).problem(http.StatusServiceUnavailable)
}

func TestAPlanIsAnAnswerAndNoJob(t *testing.T) {
	f := newFixture(t)
	f.cluster.preview = scheduler.Preview{Problems: []*judge.Failure{{Reason: judge.Rejected, Message: "no"}}, Diff: diff.Diff{
		From: "v7", Variables: diff.Variables{Added: []string{"A"}},
		Processes: []diff.Process{{AppType: "web", Action: diff.Update, Changes: []spec.FieldChange{{Field: "args", To: []byte(`["a"]`)}}}, {AppType: "old", Action: diff.Leave}},
	}}
	plan := decode[client.Plan](f.post(shop+"/plan", wholeApp).status(http.StatusOK))
	equal(t, "problem", plan.Problems[0].Reason, judge.Rejected)
	plan.Problems = nil
	equal(t, "plan", plan, client.Plan{
		Version: "v8", From: "v7", Variables: client.VariableChanges{Added: []string{"A"}, Changed: []string{}, Removed: []string{}},
		Processes: []client.ProcessChange{
			{AppType: "web", Action: "update", Changes: []client.FieldChange{{Field: "args", To: []any{"a"}}}}, {AppType: "old", Action: "leave", Changes: []client.FieldChange{}},
		},
	})
	equal(t, "jobs started", len(f.jobs.submitted), 0)
	f.cluster.err = errors.New("connection refused")
	f.post(shop+"/plan", wholeApp).problem(http.StatusServiceUnavailable)
}

func TestMetaIsInTheJobAndTheAuditLineAndNoValueIs(t *testing.T) {
	meta := map[string]string{"user": "ann"}
	for path, body := range map[string]string{
		"/config": setPassword, "/releases": `{"base": "current", "envs": {"A": "hunter2"}}`, "/deploy": release, "/rollback": `{"to": "v7"}`, "/restart": `{"app_type": "web"}`,
	} {
		f := newFixture(t)
		f.jobs.job.Meta = meta
		got := f.post(shop+path, `{"meta": {"user": "ann"}, `+body[1:]).status(http.StatusAccepted)
		refused := f.post(shop+path, `{"meta": "ann", `+body[1:])
		refused.invalid("meta")
		shown := got.Body.String() + refused.Body.String() + f.get("/metrics").Body.String()
		for _, line := range f.logs.All() {
			shown += string(spec.Encode(line.ContextMap()))
		}
		equal(t, path+": a value is shown", strings.Contains(shown, "hunter2"), false)
		equal(t, path, []any{f.jobs.submitted[0].Meta, map[string]string(decode[client.Job](got).Meta), f.audited()[0]["meta"]}, []any{meta, meta, meta})
	}
}
