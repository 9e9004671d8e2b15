package cgroup

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// hierarchy is one line of /proc/self/cgroup.
type hierarchy struct {
	controllers string // such as "cpu,cpuacct" or "name=systemd"
	path        string
}

func (h hierarchy) mountPoint() string {
	return filepath.Join(root, strings.TrimPrefix(h.controllers, "name="))
}

// parseHierarchies returns the cgroup v1 hierarchies of a /proc/self/cgroup.
func parseHierarchies(table string) ([]hierarchy, error) {
	var all []hierarchy
	for line := range strings.Lines(table) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); len(fields) == 3 && fields[1] != "" {
			all = append(all, hierarchy{fields[1], fields[2]})
		}
	}
	if !slices.ContainsFunc(all, func(h hierarchy) bool { return h.controllers == "memory" }) {
		return nil, errors.New("it needs the memory controller, on cgroup v1 or with v2 alone")
	}
	return all, nil
}

func createV1(cgroups []string) error {
	for _, cgroup := range cgroups {
		if err := os.Mkdir(cgroup, 0o755); err != nil {
			return err
		}
		// A new cpuset is empty, and takes no process until it is filled.
		for _, setting := range []string{"cpuset.cpus", "cpuset.mems"} {
			if value, err := os.ReadFile(filepath.Join(filepath.Dir(cgroup), setting)); err == nil {
				if err := os.WriteFile(filepath.Join(cgroup, setting), value, 0); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func mountV1() error {
	table, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return err
	}
	all, err := parseHierarchies(string(table))
	if err := errors.Join(err, mount("tmpfs", root, "")); err != nil {
		return err
	}
	for _, h := range all {
		options := h.controllers
		if strings.HasPrefix(options, "name=") {
			options = "none," + options
		}
		if err := os.Mkdir(h.mountPoint(), 0o755); err != nil {
			return err
		}
		if err := mount("cgroup", h.mountPoint(), options); err != nil {
			return err
		}
	}
	return nil
}
