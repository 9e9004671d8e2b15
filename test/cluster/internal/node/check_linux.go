package node

import (
	"errors"
	"fmt"
	"os"

	"github.com/podsvc/podsvc/test/cluster/internal/cgroup"
)

// Check says why no node can run on this machine, or returns nil.
func Check() error {
	if os.Geteuid() != 0 {
		return errors.New("it needs root")
	}
	if err := cgroup.Check(); err != nil {
		return err
	}
	network, err := NewNetwork()
	if err != nil {
		return fmt.Errorf("it needs namespaces of its own: %w", err)
	}
	return network.Close()
}
