//go:build bench

package bench

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// BenchmarkCalls uses the real node if there is one: its pods take seconds, in which a job writes its progress.
func BenchmarkCalls(b *testing.B) {
	r := start(b, cluster.Auto)
	proxy := r.NewProxy(b)
	s := leader(b, r, "--kubeconfig", proxy.Kubeconfig)
	rig.Must(s.post("deploy", s.release("warm"), true))(b)
	calls := proxy.Count(s.State)
	for i, which := range []string{"first", "next"} {
		w := s.release("web")
		w.Version, w.Envs = fmt.Sprint("v", i+1), map[string]string{}
		for n := range 20 {
			w.Envs[fmt.Sprint("SETTING_", n)] = rig.Name("https://service.example.com/value")
		}
		job := rig.Must(s.post("deploy", w, true))(b)
		made := calls()
		counts, written := map[string]int{}, int64(0)
		for _, call := range made {
			if counts[call.Name]++; call.Name == "POST records" || call.Name == "PUT records" {
				written += call.Bytes
			}
		}
		kept := rig.Must(s.Kube.CoreV1().Secrets(s.State).Get(b.Context(), job.ID, metav1.GetOptions{}))(b)
		say("the %s deploy, with 20 envs (node: %s): %d API calls, %v; %d bytes of records written, %d kept",
			which, r.Node, len(made), counts, written, kept.Size())
	}
}
