package cluster

import (
	"os"
	"testing"
)

// RequireRealNode skips a test that needs running containers where there are
// none. Under CI=true it fails the test instead.
func (c *Cluster) RequireRealNode(t testing.TB) {
	t.Helper()
	if c.Node != Real {
		Skip(t, "this test needs real containers, but "+c.whyNoNode)
	}
}

// RequireOwnCluster skips, on an existing cluster, a test that needs the registries
// or an outage. Under CI=true it fails the test instead. A test that pulls from
// the registries needs RequireRealNode too.
func (c *Cluster) RequireOwnCluster(t testing.TB) {
	t.Helper()
	if c.Existing {
		Skip(t, "this test needs a cluster that the harness started, but "+kubeconfigVariable+" is set")
	}
}

// Skip skips a test that this machine cannot run. Under CI=true it fails the test instead.
func Skip(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal("under CI=true no test may be skipped: " + why)
	} else {
		t.Skip("SKIPPED: " + why)
	}
}
