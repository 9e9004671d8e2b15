package cgroup

import (
	"slices"
	"testing"
)

func TestParseHierarchies(t *testing.T) {
	all, err := parseHierarchies("3:name=systemd:/a:b\n2:cpu,cpuacct:/\n1:memory:/user\n0::/\n")
	var got []string
	for _, h := range all {
		got = append(got, h.mountPoint()+" "+h.path)
	}
	want := []string{"/sys/fs/cgroup/systemd /a:b", "/sys/fs/cgroup/cpu,cpuacct /", "/sys/fs/cgroup/memory /user"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	for _, v2 := range []string{"0::/user.slice\n", "1:net_cls:/\n0::/user.slice\n"} {
		if _, err := parseHierarchies(v2); err == nil {
			t.Errorf("%q passes for cgroup v1", v2)
		}
	}
}

func TestTheCallersCgroupOnV2(t *testing.T) {
	for table, want := range map[string]string{
		"0::/\n":                                "/sys/fs/cgroup",
		"1:net_cls:/\n0::/user.slice/s.scope\n": "/sys/fs/cgroup/user.slice/s.scope",
		"0::/user.slice/s.scope/" + waitingRoom + "\n": "/sys/fs/cgroup/user.slice/s.scope",
	} {
		if got := ownV2(table); got != want {
			t.Errorf("%q: got %s", table, got)
		}
	}
}
