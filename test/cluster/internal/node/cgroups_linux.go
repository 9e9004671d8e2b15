package node

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const cgroupRoot = "/sys/fs/cgroup"

// hierarchy is one line of /proc/self/cgroup.
type hierarchy struct {
	controllers string // such as "cpu,cpuacct" or "name=systemd"
	path        string
}

func (h hierarchy) mountPoint() string {
	return filepath.Join(cgroupRoot, strings.TrimPrefix(h.controllers, "name="))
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
		return nil, errors.New("it needs cgroup v1")
	}
	return all, nil
}

func ownHierarchies() ([]hierarchy, error) {
	table, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	return parseHierarchies(string(table))
}

// Cgroups returns the path of a cgroup called name in each hierarchy, without
// creating it. They lie below the caller's own, so its limits bind the node too.
func Cgroups(name string) ([]string, error) {
	all, err := ownHierarchies()
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, h := range all {
		paths = append(paths, filepath.Join(h.mountPoint(), h.path, name))
	}
	return paths, nil
}

// enterCgroups creates the cgroups, moves this process into them, and makes them
// the roots that the calling thread and its children see.
func enterCgroups(cgroups []string) error {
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
		if err := os.WriteFile(filepath.Join(cgroup, "cgroup.procs"), []byte("0"), 0); err != nil {
			return err
		}
	}
	if err := unix.Unshare(unix.CLONE_NEWCGROUP); err != nil {
		return fmt.Errorf("making a cgroup namespace: %w", err)
	}
	return remountCgroups()
}

func remountCgroups() error {
	all, err := ownHierarchies()
	if err != nil {
		return err
	}
	if err := unix.Unmount(cgroupRoot, unix.MNT_DETACH); err != nil {
		return fmt.Errorf("unmounting %s: %w", cgroupRoot, err)
	}
	// A new sysfs shows the node's network devices, not the host's.
	if err := errors.Join(mount("sysfs", "/sys", "sysfs", 0, ""), mount("tmpfs", cgroupRoot, "tmpfs", 0, "")); err != nil {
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
		if err := mount("cgroup", h.mountPoint(), "cgroup", 0, options); err != nil {
			return err
		}
	}
	return nil
}
