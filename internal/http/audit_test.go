package httpapi

import (
	"net/http"
	"testing"
	"testing/synctest"

	"github.com/podsvc/podsvc/internal/http/auth"
	"github.com/podsvc/podsvc/internal/jobs"
)

// audited takes the audit lines that were written since it was last called.
func (f *fixture) audited() (lines []map[string]any) {
	for _, line := range f.logs.TakeAll() {
		if line.Message == "audit" {
			lines = append(lines, line.ContextMap())
		}
	}
	return lines
}

func TestEachStartCancelAndInputIsAuditedOnce(t *testing.T) {
	f := newFixture(t)
	f.jobs.job.Kind, f.jobs.job.CreatedBy = "run", "anonymous"
	for _, rt := range allRoutes() {
		want := 0
		if f.do(f.example(rt, "shop")).status(rt.status).Code != http.StatusOK {
			want = 1
		}
		equal(t, rt.method+" "+rt.pattern, len(f.audited()), want)
	}
}

func TestAuditLineSaysWhoWhatAndWhereBeforeTheHoldEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, _ := newGuarded(t, createDeployments, updateDeployments, "create secrets", "update secrets")
		f.jobs.job.Target, f.jobs.job.Version, f.jobs.job.Image = "web", "v7", "shop:v7"
		r := f.request(http.MethodPost, shop+"/deploy?wait=60", `{"envs": {"KEY": "secret"}, `+release[1:], requestIDHeader, "r1")
		go f.do(r)
		synctest.Wait()
		equal(t, "lines", f.audited(), []map[string]any{{
			"caller": "alice", "action": "deploy", "outcome": "accepted", "status": int64(202), "namespace": "shop",
			"target": "web", "version": "v7", "image": "shop:v7", "job_id": jobID, "remote": r.RemoteAddr, "request_id": "r1",
		}})
		f.drain()
		synctest.Wait()
		equal(t, "later lines", len(f.audited()), 0)
	})
}

func TestAuditLineGivesTheOutcome(t *testing.T) {
	for _, tt := range []struct {
		name, path, body, key string
		authErr, storeErr     error
		want                  map[string]any
	}{
		{name: "replayed", path: shop + "/deploy", body: release, key: "used", want: map[string]any{"outcome": "replayed", "job_id": jobID}},
		{name: "invalid", path: shop + "/deploy", body: "{}", want: map[string]any{"outcome": "refused", "status": int64(422), "denial": nil}},
		{name: "no token", path: shop + "/run", authErr: auth.ErrUnauthenticated, want: map[string]any{
			"outcome": "refused", "caller": "", "action": "run", "namespace": "shop", "denial": "the caller is unknown",
		}},
		{name: "denied", path: shop + "/run", want: map[string]any{
			"outcome": "refused", "caller": "alice", "denial": "the request is refused: alice may not create pods in namespace shop",
		}},
		{name: "store away", path: shop + "/deploy", body: release, storeErr: jobs.ErrUnavailable, want: map[string]any{
			"outcome": "unknown", "target": "web", "image": "shop:v7",
		}},
		{name: "cancel", path: jobPath + "/cancel", want: map[string]any{
			"outcome": "accepted", "action": "cancel", "caller": "alice", "namespace": "shop", "job_id": jobID,
		}},
	} {
		f, alice := newGuarded(t, createDeployments, updateDeployments)
		alice.err, f.jobs.err = tt.authErr, tt.storeErr
		f.post(tt.path, tt.body, keyHeader, tt.key)
		lines := f.audited()
		if len(lines) != 1 {
			t.Fatalf("%s: want one line, got %v", tt.name, lines)
		}
		for field, want := range tt.want {
			equal(t, tt.name+": "+field, lines[0][field], want)
		}
	}
}
