package cluster

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/test/cluster/internal/tools"
)

func TestWhereNoRealNodeCanRun(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv(kubeconfigVariable, "")
	t.Setenv(imageVariable, "")
	var log strings.Builder
	c := &Cluster{log: &log, tools: &tools.Finder{Cache: t.TempDir()}}
	if err := c.choose(Real); err == nil || !strings.Contains(err.Error(), "it needs") {
		t.Errorf("Real: %v", err)
	}
	check(t, c.choose(Auto))
	if c.Node != Simulated || !strings.Contains(log.String(), "SIMULATED") || !strings.Contains(log.String(), kubeconfigVariable) {
		t.Errorf("Auto chose %q and said %q", c.Node, log.String())
	}
}

func TestBadChoicesAreExplained(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	for _, tc := range []struct {
		node                    Node
		kubeconfig, image, want string
	}{
		{"docker", "", "", `unknown kind of node "docker"`},
		{Auto, absent, "", "takes both variables"},
		{Auto, "", "busybox", "takes both variables"},
		{Auto, absent, "busybox", "no such file"},
		{Auto, "/dev/null", "busybox", "no configuration"},
	} {
		t.Setenv(kubeconfigVariable, tc.kubeconfig)
		t.Setenv(imageVariable, tc.image)
		if _, err := Start(t.Context(), Options{Node: tc.node, Log: t.Output()}); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%+v: %v", tc, err)
		}
	}
}
