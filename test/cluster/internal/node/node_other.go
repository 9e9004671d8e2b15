//go:build !linux

package node

import (
	"context"
	"errors"
	"net"
	"os/exec"
)

// Check says why no node can run here.
func Check() error { return errors.New("it needs Linux") }

// Network cannot be made on this system.
type Network struct{}

// NewNetwork fails, as Check does.
func NewNetwork() (*Network, error) { return nil, Check() }

// Listen fails, as Check does.
func (*Network) Listen(string) (net.Listener, error) { return nil, Check() }

// Dial fails, as Check does.
func (*Network) Dial(context.Context, string) (net.Conn, error) { return nil, Check() }

// Close fails, as Check does.
func (*Network) Close() error { return Check() }

// ProxyCommand fails, as Check does.
func ProxyCommand(string, string, []string, *Network) (*exec.Cmd, error) { return nil, Check() }

// Command fails, as Check does.
func Command(Config, *Network) (*exec.Cmd, error) { return nil, Check() }
