//go:build ship

// Package monitoring tries the alerts, the dashboard and podsvc's metrics with
// promtool and on a real Prometheus.
package monitoring

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

const (
	alertsFile    = "../../deploy/helm/files/alerts.yaml"
	dashboardFile = "../../deploy/helm/files/dashboard.json"
	manualFile    = "../../docs/monitoring.md"
)

// promtool fails the test if promtool objects.
func promtool(t *testing.T, stdin string, arguments ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), rig.Must(cluster.Tool(t.Context(), "promtool"))(t), arguments...)
	cmd.Stdin = strings.NewReader(stdin)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%s: %v\n%s", cmd, err, output)
	}
}

func TestTheRulesAreValid(t *testing.T) {
	t.Parallel()
	promtool(t, "", "check", "rules", "--lint-fatal", alertsFile)
}

func TestEachAlertFiresAndStaysSilent(t *testing.T) {
	t.Parallel()
	promtool(t, "", "test", "rules", "testdata/alerts_test.yaml")
}
