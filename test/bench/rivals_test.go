//go:build bench

package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// rendered returns the Deployment that podsvc would write, under a heritage that podsvc does not watch.
func rendered(app *rig.App, w client.Workload) *appsv1.Deployment {
	answer := rig.Must(app.Client.RenderWithResponse(app.T.Context(), app.Name, w))(app.T)
	if answer.JSON200 == nil {
		app.T.Fatalf("rendering: %s", answer.Body)
	}
	d := answer.JSON200.Deployment
	d.Labels["heritage"], d.Spec.Selector.MatchLabels["heritage"], d.Spec.Template.Labels["heritage"] = "rival", "rival", "rival"
	return &d
}

// rivals deploys with kubectl and helm, as their users do.
type rivals struct {
	b                   testing.TB
	kubectl, helm, home string
	kubeconfig          string
}

func newRivals(b testing.TB, r *rig.Rig) rivals {
	return rivals{
		b: b, home: b.TempDir(), kubeconfig: r.Kubeconfig,
		kubectl: rig.Must(cluster.Tool(b.Context(), "kubectl"))(b), helm: rig.Must(cluster.Tool(b.Context(), "helm"))(b),
	}
}

// rollout deploys, waits, and returns all that was printed. An error is the verdict "failed".
type rollout func(ctx context.Context) (string, error)

// chart writes the Deployments as a chart's only templates, and returns its path and that of the last.
func (r rivals) chart(deployments ...*appsv1.Deployment) (chart, manifest string) {
	chart = r.b.TempDir()
	must(r.b, os.Mkdir(filepath.Join(chart, "templates"), 0o755))
	for _, d := range deployments {
		manifest = filepath.Join(chart, "templates", d.Name+".yaml")
		must(r.b, os.WriteFile(manifest, rig.Must(json.MarshalIndent(d, "", " "))(r.b), 0o644))
	}
	must(r.b, os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("apiVersion: v2\nname: app\nversion: 1.0.0\n"), 0o644))
	return chart, manifest
}

func (r rivals) run(ctx context.Context, program string, arguments ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Env = []string{"HOME=" + r.home, "KUBECONFIG=" + r.kubeconfig}
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, output)
	}
	return string(output), err
}

func (r rivals) withKubectl(d *appsv1.Deployment, timeout time.Duration) rollout {
	_, manifest := r.chart(d)
	return func(ctx context.Context) (string, error) {
		applied, err := r.run(ctx, r.kubectl, "apply", "-f", manifest)
		if err != nil {
			return applied, err
		}
		waited, err := r.run(ctx, r.kubectl, "rollout", "status", "-n", d.Namespace, "deployment/"+d.Name, "--timeout", timeout.String())
		return applied + waited, err
	}
}

// withHelm runs helm's verb, which is install or upgrade.
func (r rivals) withHelm(verb string, d *appsv1.Deployment, timeout time.Duration) rollout {
	chart, _ := r.chart(d)
	return func(ctx context.Context) (string, error) {
		return r.run(ctx, r.helm, verb, d.Name, chart, "-n", d.Namespace, "--wait", "--timeout", timeout.String())
	}
}
