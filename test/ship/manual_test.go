//go:build ship

package ship

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

func TestTheManualsCurlLineWorks(t *testing.T) {
	t.Parallel()
	r := newRelease(t).restricted()
	r.install("--set", "replicaCount=1")
	lines := regexp.MustCompile(`(?m)^kubectl .*>ca.crt\ncurl .*`).Find(rig.Must(os.ReadFile("../../docs/operating.md"))(t))
	own := strings.NewReplacer("127.0.0.1:8080", r.forward(), "shop", r.app,
		"kubectl -n podsvc", rig.Must(cluster.Tool(t.Context(), "kubectl"))(t)+" -n "+r.namespace)
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", own.Replace(string(lines)))
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), "HOME="+cmd.Dir, "KUBECONFIG="+r.Kubeconfig, "no_proxy=127.0.0.1", "token="+r.controllerToken())
	contains(t, string(rig.Must(cmd.Output())(t)), `{"items":[]}`)
}
