package process

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

const janitorRole = "podsvc-cluster-janitor"

func init() { Role(janitorRole, janitor) }

// janitor waits for the end of its input, then removes the cgroups args[1:] and
// the folder args[0]. It is a process of its own, so that it still does so after
// the caller has panicked or been killed.
func janitor(args []string) error {
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		return err
	}
	// A cgroup stays busy until the kernel has ended its last process.
	cgroups := retry(func() error {
		var errs []error
		for _, cgroup := range args[1:] {
			errs = append(errs, removeCgroup(cgroup))
		}
		return errors.Join(errs...)
	})
	return errors.Join(cgroups, retry(func() error { return os.RemoveAll(args[0]) }))
}

func retry(attempt func() error) error {
	deadline := time.Now().Add(time.Minute)
	for {
		err := attempt()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// removeCgroup removes root and the cgroups below it. It thaws them first,
// since a frozen process does not die.
func removeCgroup(root string) error {
	var dirs []string
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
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
