//go:build ship

package ship

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/test/rig"
)

func TestTheManualsCurlLineWorks(t *testing.T) {
	t.Parallel()
	r := newRelease(t).restricted()
	r.install("--set", "replicaCount=1")
	line := regexp.MustCompile(`(?m)^curl .*`).Find(rig.Must(os.ReadFile("../../docs/operating.md"))(t))
	cmd := exec.CommandContext(t.Context(), "sh", "-c", strings.NewReplacer("127.0.0.1:8080", r.forward(), "shop", r.app).Replace(string(line)))
	cmd.Env = append(os.Environ(), "no_proxy=127.0.0.1", "token="+r.controllerToken())
	contains(t, string(rig.Must(cmd.Output())(t)), `{"items":[]}`)
}
