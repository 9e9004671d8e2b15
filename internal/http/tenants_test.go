package httpapi

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/status"
)

func TestASupersedingJobCarriesWhatItsCallerMayCancel(t *testing.T) {
	f, _ := newGuarded(t, listPods, scaleDeployments, updateDeployments)
	f.post(shop+"/scale", `{"app_type": "web", "replicas": 1, "supersede": true}`).status(http.StatusAccepted)
	f.post(shop+"/scale", `{"app_type": "web", "replicas": 1}`).status(http.StatusAccepted)
	equal(t, "with supersede", f.jobs.submitted[0].CallerRights, []string{updateDeployments, scaleDeployments})
	equal(t, "without", len(f.jobs.submitted[1].CallerRights), 0)
}

func TestCancelingAnothersRunOrCreateTakesDeletePods(t *testing.T) {
	for _, kind := range []string{"run", "create"} {
		f, alice := newGuarded(t, listPods, "create pods")
		f.jobs.job.Kind, f.jobs.job.Rights, f.jobs.job.CreatedBy = kind, []string{"create pods"}, "alice"
		f.post(jobPath+"/cancel", "").status(http.StatusAccepted)

		f.jobs.job.CreatedBy = "bob"
		contains(t, f.post(jobPath+"/cancel", "").problem(http.StatusForbidden).Detail, "may not delete pods")
		alice.rights["shop"] = append(alice.rights["shop"], "delete pods")
		f.post(jobPath+"/cancel", "").status(http.StatusAccepted)
	}
}

func TestSupersedingAnothersReleaseCommandTakesDeletePods(t *testing.T) {
	const restart = `{"app_type": "web", "supersede": true}`
	f, alice := newGuarded(t, updateDeployments, "create pods")
	f.jobs.ahead = []*jobs.Record{{Rights: []string{"create pods"}, CreatedBy: "alice"}}
	f.post(shop+"/restart", restart).status(http.StatusAccepted)

	f.jobs.ahead[0].CreatedBy = "bob"
	contains(t, f.post(shop+"/restart", restart).problem(http.StatusForbidden).Detail, "may not delete pods")
	alice.rights["shop"] = append(alice.rights["shop"], "delete pods")
	f.post(shop+"/restart", restart).status(http.StatusAccepted)
}

func TestANamespaceThatPodsvcMayNotReadIsRefusedAlone(t *testing.T) {
	f := newFixture(t)
	f.cluster.refused = map[string]error{"shop": fmt.Errorf("%w: its own account may not list pods", status.ErrRefused)}
	contains(t, f.get(shop+"/pods").problem(http.StatusBadGateway).Detail, "may not list pods")
	contains(t, f.post(shop+"/deploy", release).problem(http.StatusBadGateway).Detail, "may not list pods")
	equal(t, "jobs started", len(f.jobs.submitted), 0)
	f.get(jobPath).status(http.StatusOK)
	f.get("/readyz").status(http.StatusOK)
	f.post("/v1/namespaces/blog/deploy", release).status(http.StatusAccepted)
}

func TestAStartThatTheLeaderCannotRunGets503(t *testing.T) {
	f := newFixture(t)
	f.jobs.err = jobs.ErrOldLeader
	f.post(shop+"/deploy", release).header("Retry-After", "5").problem(http.StatusServiceUnavailable)
}
