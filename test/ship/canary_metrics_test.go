//go:build ship

package ship

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/canarymetrics"
	"github.com/podsvc/podsvc/test/rig"
)

const canaryValues = `
tls: {enabled: false}
podAnnotations: {team: paas}
canaryMetrics:
  url: http://me:hunter2@127.0.0.1:9090
  metrics:
    - {name: errors, query: 'errors{pod=~"$pods"} # {{ .Values }}', min: 0, max: 20000000, types: [web, 20260101]}
`

func TestCanaryMetricsBecomeASecretThatPodsvcCanRead(t *testing.T) {
	t.Parallel()
	all := render(t, "podsvc", "paas", canaryValues)
	var secret corev1.Secret
	if err := json.Unmarshal([]byte(all.of(t, "Secret")), &secret); err != nil {
		t.Fatal(err)
	}
	content, file := secret.Data["metrics.yaml"], filepath.Join(t.TempDir(), "metrics.yaml")
	if err := os.WriteFile(file, content, 0o600); err != nil {
		t.Fatal(err)
	}
	rig.Must(canarymetrics.Load(file))(t)
	contains(t, string(content), "hunter2", `errors{pod=~"$pods"} # {{ .Values }}`, "min: 0", "- 20260101")

	deployment := all.of(t, "Deployment")
	contains(t, deployment, `"--canary-metrics=/etc/podsvc/canary-metrics/metrics.yaml"`, `"mountPath":"/etc/podsvc/canary-metrics"`,
		`"secretName":"`+secret.Name+`"`, `"team":"paas"`)
	if strings.Contains(deployment, "hunter2") {
		t.Errorf("the password is in %s", deployment)
	}
}

func TestOnlyAChangeOfCanaryMetricsReplacesThePods(t *testing.T) {
	t.Parallel()
	checksum := func(values string) string {
		return regexp.MustCompile(`"checksum/canary-metrics":"\w+"`).FindString(render(t, "podsvc", "paas", values).of(t, "Deployment"))
	}
	first := checksum(canaryValues)
	if again, changed := checksum(canaryValues), checksum(strings.Replace(canaryValues, "min: 0", "min: 1", 1)); again != first || changed == first {
		t.Errorf("%s is %s when rendered again, and %s after a change", first, again, changed)
	}
}
