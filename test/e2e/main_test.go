// Package e2e drives a podsvc process through the generated client, on a real cluster.
package e2e

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

var (
	lab    *rig.Rig
	shared *rig.Podsvc
)

func TestMain(m *testing.M) {
	rig.Main(m, cluster.Auto, 8, func(r *rig.Rig) (err error) {
		lab = r
		shared, err = r.Launch(rig.Name("state"))
		return err
	})
}

// newApp is for tests that work on simulated nodes too.
func newApp(t *testing.T) *rig.App {
	t.Helper()
	t.Parallel()
	t.Cleanup(func() {
		if err := shared.Process.Err(); err != nil {
			t.Error(err)
		}
	})
	return shared.NewApp(t)
}

// realApp is for tests that need containers.
func realApp(t *testing.T) *rig.App {
	t.Helper()
	lab.RequireRealNode(t)
	return newApp(t)
}

func uids(pods []corev1.Pod) []types.UID {
	var all []types.UID
	for _, pod := range pods {
		all = append(all, pod.UID)
	}
	slices.Sort(all)
	return all
}

func patchPod(app *rig.App, name, patch string) {
	app.T.Helper()
	rig.Must(app.Kube.CoreV1().Pods(app.Name).Patch(app.T.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}))(app.T)
}

func deletePod(app *rig.App, name string) {
	app.T.Helper()
	if err := app.Kube.CoreV1().Pods(app.Name).Delete(app.T.Context(), name, metav1.DeleteOptions{}); err != nil {
		app.T.Fatal(err)
	}
}
