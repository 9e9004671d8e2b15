package cluster

import "testing"

// outcome records how a test was ended.
type outcome struct {
	testing.TB
	ended string
}

func (o *outcome) Skip(...any)  { o.ended = "skip" }
func (o *outcome) Fatal(...any) { o.ended = "fail" }

func TestRequirements(t *testing.T) {
	for _, tc := range []struct {
		cluster                  *Cluster
		ci, realNode, ownCluster string
	}{
		{&Cluster{Node: Real}, "true", "", ""},
		{&Cluster{Node: Simulated}, "", "skip", ""},
		{&Cluster{Node: None}, "true", "fail", ""},
		{&Cluster{Node: Real, Existing: true}, "", "", "skip"},
		{&Cluster{Node: Real, Existing: true}, "true", "", "fail"},
	} {
		t.Setenv("CI", tc.ci)
		realNode, ownCluster := &outcome{TB: t}, &outcome{TB: t}
		tc.cluster.RequireRealNode(realNode)
		tc.cluster.RequireOwnCluster(ownCluster)
		if realNode.ended != tc.realNode || ownCluster.ended != tc.ownCluster {
			t.Errorf("node %q, existing %t, CI=%s: got %q and %q, want %q and %q",
				tc.cluster.Node, tc.cluster.Existing, tc.ci, realNode.ended, ownCluster.ended, tc.realNode, tc.ownCluster)
		}
	}
}
