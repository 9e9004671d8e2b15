//go:build bench

package bench

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/cli/display"
	"github.com/podsvc/podsvc/test/rig"
)

const (
	smallChart = "../clients/testdata/chart"
	largeChart = "testdata/large"
	// largeChartObjects are its workloads and their Services.
	largeChartObjects = 200
)

// newNamespace returns one in which pods can be made.
func newNamespace(b *testing.B, r *rig.Rig) string {
	name := rig.Name("chart")
	rig.Must(r.Client.CoreV1().Namespaces().Create(b.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{}))(b)
	rig.Eventually(b, "the namespace has its service account", func() bool {
		_, err := r.Client.CoreV1().ServiceAccounts(name).Get(b.Context(), "default", metav1.GetOptions{})
		return err == nil
	})
	return name
}

// upgrade runs "helm upgrade --install".
func (r rivals) upgrade(ctx context.Context, namespace, chart string, flags ...string) (string, error) {
	return r.run(ctx, r.helm, append([]string{"upgrade", "--install", "app", chart, "-n", namespace}, flags...)...)
}

// checkRelease pipes the manifest of that release into "podsvc check --wait", and returns its JSON.
func (r rivals) checkRelease(ctx context.Context, podsvc, namespace string, timeout time.Duration) (string, error) {
	return r.run(ctx, "sh", "-c", `"$0" get manifest app -n "$2" | "$1" check -n "$2" -f - --wait --timeout "$3" -o json`, r.helm, podsvc, namespace, timeout.String())
}

// itemsIn reads what "podsvc check -o json" has printed.
func itemsIn(b *testing.B, output string) []display.Item {
	b.Helper()
	var report struct{ Items []display.Item }
	if err := json.Unmarshal([]byte(output), &report); err != nil {
		b.Fatalf("podsvc check gave no report: %s", output)
	}
	return report.Items
}
