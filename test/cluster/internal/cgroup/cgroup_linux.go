package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

const root = "/sys/fs/cgroup"

func isV2() bool {
	var mounted unix.Statfs_t
	return unix.Statfs(root, &mounted) == nil && mounted.Type == unix.CGROUP2_SUPER_MAGIC
}

// Paths returns the path of a cgroup called name in each hierarchy, without creating it.
func Paths(name string) ([]string, error) {
	table, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	if isV2() {
		return []string{filepath.Join(ownV2(string(table)), name)}, nil
	}
	all, err := parseHierarchies(string(table))
	var paths []string
	for _, h := range all {
		paths = append(paths, filepath.Join(h.mountPoint(), h.path, name))
	}
	return paths, err
}

// Check says why this process can create no cgroups for a node, or returns nil.
func Check() error {
	own, err := Paths("")
	if err != nil {
		return err
	}
	for _, cgroup := range own {
		if err := unix.Access(cgroup, unix.W_OK); err != nil {
			return fmt.Errorf("it needs to write to %s: %w", cgroup, err)
		}
	}
	if isV2() {
		return checkV2()
	}
	return nil
}

// Create creates the cgroups of Paths. Call Remove even if it fails.
func Create(paths []string) error {
	if isV2() {
		return createV2(paths[0])
	}
	return createV1(paths)
}

// Enter moves this process into the cgroups, and makes them the roots that the calling thread
// and its children see. The process must have a mount namespace of its own.
func Enter(paths []string) error {
	mountAnew := mountV1
	if isV2() {
		mountAnew, paths = mountV2, []string{filepath.Join(paths[0], namespaceRoot)}
	}
	for _, cgroup := range paths {
		if err := move("0", cgroup); err != nil {
			return err
		}
	}
	if err := unix.Unshare(unix.CLONE_NEWCGROUP); err != nil {
		return fmt.Errorf("making a cgroup namespace: %w", err)
	}
	if err := unix.Unmount(root, unix.MNT_DETACH); err != nil {
		return fmt.Errorf("unmounting %s: %w", root, err)
	}
	// A new sysfs shows the node's network devices, not the host's.
	if err := mount("sysfs", "/sys", ""); err != nil {
		return err
	}
	return mountAnew()
}

// Remove removes the cgroups and all below them, and undoes what Create did around
// them. It fails until the kernel has ended their last process, so try again.
func Remove(paths []string) error {
	for _, cgroup := range paths {
		if err := removeTree(cgroup); err != nil {
			return err
		}
		if isV2() {
			return restoreV2(filepath.Dir(cgroup))
		}
	}
	return nil
}

// removeTree thaws the cgroups first, since on v1 a frozen process does not die.
func removeTree(top string) error {
	var dirs []string
	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			dirs = append(dirs, path)
		case entry.Name() == "freezer.state":
			return os.WriteFile(path, []byte("THAWED"), 0)
		}
		return nil
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, dir := range slices.Backward(dirs) {
		if err := os.Remove(dir); err != nil {
			return err
		}
	}
	return nil
}

// move moves a process, or the calling one for "0".
func move(pid, to string) error {
	return os.WriteFile(filepath.Join(to, "cgroup.procs"), []byte(pid), 0)
}

func mount(fstype, target, options string) error {
	if err := unix.Mount(fstype, target, fstype, 0, options); err != nil {
		return fmt.Errorf("mounting %s: %w", target, err)
	}
	return nil
}
