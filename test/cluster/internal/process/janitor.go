package process

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/podsvc/podsvc/test/cluster/internal/cgroup"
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
	cgroups := retry(func() error { return cgroup.Remove(args[1:]) })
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
