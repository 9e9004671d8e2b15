package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// On v2, a cgroup has a controller only if all above it hand that down, and one that holds processes cannot.
// So while a node runs, the processes of the caller's cgroup wait in a child of it, where the same limits
// bind them. Several nodes may share that state, so it is kept in the cgroups, and the last node undoes it.
const (
	waitingRoom = "podsvc-callers"
	// namespaceRoot is the child of the node's cgroup that the node sees as the root.
	namespaceRoot = "node"
	// enabledAttribute lists, on a cgroup, the controllers that it hands down only for the nodes.
	enabledAttribute = "user.podsvc.enabled"
)

func neededControllers() []string { return []string{"cpu", "memory", "pids"} }

// ownV2 returns the caller's cgroup, from its /proc/self/cgroup.
func ownV2(table string) string {
	own := root
	for line := range strings.Lines(table) {
		if path, found := strings.CutPrefix(strings.TrimSpace(line), "0::"); found {
			own = filepath.Join(root, path)
		}
	}
	return strings.TrimSuffix(own, "/"+waitingRoom)
}

// lacking returns the needed controllers that a file of a cgroup does not list.
func lacking(cgroup, file string) ([]string, error) {
	listed, err := os.ReadFile(filepath.Join(cgroup, file))
	return slices.DeleteFunc(neededControllers(), func(name string) bool { return slices.Contains(strings.Fields(string(listed)), name) }), err
}

func checkV2() error {
	missing, err := lacking(root, "cgroup.controllers")
	if err == nil && len(missing) > 0 {
		err = fmt.Errorf("it needs the cgroup controllers %s", strings.Join(missing, " and "))
	}
	return err
}

// upFrom returns a cgroup and all above it.
func upFrom(cgroup string) []string {
	if len(cgroup) <= len(root) {
		return []string{root}
	}
	return append([]string{cgroup}, upFrom(filepath.Dir(cgroup))...)
}

// locked keeps other nodes from being created or removed meanwhile.
func locked(do func() error) error {
	lock, err := os.Open(root)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return fmt.Errorf("locking %s: %w", root, err)
	}
	return do()
}

// handDown turns controllers on or off for a cgroup's children. sign is "+" or "-".
func handDown(cgroup, sign string, controllers []string) error {
	return os.WriteFile(filepath.Join(cgroup, "cgroup.subtree_control"), []byte(sign+strings.Join(controllers, " "+sign)), 0)
}

func enabledIn(cgroup string) []string {
	value := make([]byte, 256)
	size, _ := unix.Getxattr(cgroup, enabledAttribute, value) // Most have none.
	return strings.Fields(string(value[:max(size, 0)]))
}

func createV2(cgroup string) error {
	own := filepath.Dir(cgroup)
	return locked(func() error {
		for _, above := range slices.Backward(upFrom(own)) {
			missing, err := lacking(above, "cgroup.subtree_control")
			if err != nil {
				return err
			}
			if len(missing) == 0 {
				continue
			}
			if err := unix.Setxattr(above, enabledAttribute, []byte(strings.Join(append(enabledIn(above), missing...), " ")), 0); err != nil {
				return fmt.Errorf("marking %s: %w", above, err)
			}
			if err = handDown(above, "+", missing); errors.Is(err, unix.EBUSY) && above == own {
				if err = moveAll(own, filepath.Join(own, waitingRoom)); err == nil {
					err = handDown(own, "+", missing)
				}
			}
			if err != nil {
				return err
			}
		}
		// While the node's cgroup hands the controllers down, the kernel lets no one turn them off above it.
		return errors.Join(os.MkdirAll(filepath.Join(cgroup, namespaceRoot), 0o755), handDown(cgroup, "+", neededControllers()))
	})
}

// moveAll empties a cgroup, whose processes may be forking and ending meanwhile.
func moveAll(from, to string) error {
	if err := os.MkdirAll(to, 0o755); err != nil {
		return err
	}
	for range 1000 {
		listed, err := os.ReadFile(filepath.Join(from, "cgroup.procs"))
		if err != nil || len(listed) == 0 {
			return err
		}
		for pid := range strings.FieldsSeq(string(listed)) {
			if err := move(pid, to); err != nil && !errors.Is(err, unix.ESRCH) {
				return err
			}
		}
	}
	return fmt.Errorf("%s keeps getting new processes", from)
}

// restoreV2 undoes createV2 in the caller's cgroup and above, as far as no other node is in the way.
func restoreV2(own string) error {
	return locked(func() error {
		for _, above := range upFrom(own) {
			if enabled := enabledIn(above); len(enabled) > 0 {
				if err := handDown(above, "-", enabled); errors.Is(err, unix.EBUSY) {
					return nil
				} else if err := errors.Join(err, unix.Removexattr(above, enabledAttribute)); err != nil {
					return err
				}
			}
			if room := filepath.Join(above, waitingRoom); above == own && exists(room) {
				if err := errors.Join(moveAll(room, own), os.Remove(room)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// mountV2 also moves this process out of the node's root, which has to hand the controllers down to the containers.
func mountV2() error {
	if err := mount("cgroup2", root, ""); err != nil {
		return err
	}
	leaf := filepath.Join(root, "init")
	return errors.Join(os.Mkdir(leaf, 0o755), move("0", leaf), handDown(root, "+", neededControllers()))
}
