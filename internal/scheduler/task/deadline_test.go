package task

import (
	"testing"
	"time"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

func TestTheDeadlineOfADeploy(t *testing.T) {
	const probe = `"tcpSocket": {"port": 1}`
	for fields, want := range map[string]time.Duration{
		`"replicas": 1`:                                      125,
		`"replicas": 0, "deploy_timeout": 10`:                15,
		`"replicas": 10, "min_ready_seconds": 0`:             120 * 4,
		`"replicas": 10, "deploy_batches": 2`:                125 * 5,
		`"replicas": 2, "deploy_batches": 9`:                 125,
		`"routable": true, "envs": {"PORT": 80}`:             125,
		`"healthcheck": {"readinessProbe": {` + probe + `}}`: 170,
		`"healthcheck": {"readinessProbe": {` + probe + `, "initialDelaySeconds": 3}, "livenessProbe": {` + probe + `, "initialDelaySeconds": 9}}`: 129,
		`"healthcheck": {"startupProbe": {` + probe + `, "initialDelaySeconds": 1, "failureThreshold": 6}}`:                                        186,
	} {
		w, err := spec.AllowAll.ReadDeploy("shop", []byte(`{"image": "a", "version": "v1", "app_type": "web", `+fields+`}`))
		if err != nil {
			t.Fatal(err)
		}
		written := manifest.Options{}.Deployment(w)
		// A restart works from the Deployment, and must come to the same.
		for _, b := range []assess.TimeBudget{TimeBudget(w), assess.TimeBudgetOf(written, w.WaitLimits.Timeout)} {
			if b.Batches = assess.Batches(written, snapshot.Replicas(written)); b.Total() != want*time.Second {
				t.Errorf("%s: got %s, want %ds", fields, b.Total(), want)
			}
		}
	}
}
