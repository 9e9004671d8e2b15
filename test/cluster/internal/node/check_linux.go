package node

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// Check says why no node can run on this machine, or returns nil.
func Check() error {
	if os.Geteuid() != 0 {
		return errors.New("it needs root")
	}
	own, err := Cgroups("")
	if err != nil {
		return err
	}
	for _, cgroup := range own {
		if err := unix.Access(cgroup, unix.W_OK); err != nil {
			return fmt.Errorf("it needs to write to %s: %w", cgroup, err)
		}
	}
	network, err := NewNetwork()
	if err != nil {
		return fmt.Errorf("it needs namespaces of its own: %w", err)
	}
	return network.Close()
}
