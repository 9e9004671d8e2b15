package node

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

const threadNetwork = "/proc/thread-self/ns/net"

// Network is a node's network namespace, as the calling process reaches into it.
// It has no name on the host, and goes away with its last user.
type Network struct{ namespace *os.File }

// NewNetwork makes an empty network namespace.
func NewNetwork() (*Network, error) {
	n := &Network{}
	err := awayFromHost(func() (err error) {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return fmt.Errorf("making a network namespace: %w", err)
		}
		n.namespace, err = os.Open(threadNetwork)
		return err
	})
	return n, err
}

// Listen listens on an IPv4 address and port inside the node.
func (n *Network) Listen(address string) (listener net.Listener, err error) {
	err = n.inside(func() (err error) {
		config := net.ListenConfig{Control: bindBeforeTheAddressExists}
		listener, err = config.Listen(context.Background(), "tcp4", address)
		return err
	})
	return listener, err
}

// Dial connects to an IPv4 address and port inside the node. Only the socket is made there,
// so that connections which hang do not hold a thread each.
func (n *Network) Dial(ctx context.Context, address string) (net.Conn, error) {
	dialer := net.Dialer{Control: func(_, _ string, conn syscall.RawConn) error {
		var replaced error
		err := conn.Control(func(fd uintptr) { replaced = n.replaceSocket(int(fd)) })
		return errors.Join(err, replaced)
	}}
	return dialer.DialContext(ctx, "tcp4", address)
}

// replaceSocket makes fd a new TCP socket of the node's network.
func (n *Network) replaceSocket(fd int) error {
	return n.inside(func() error {
		socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return err
		}
		defer unix.Close(socket)
		return unix.Dup3(socket, fd, unix.O_CLOEXEC)
	})
}

// Close lets go of the namespace.
func (n *Network) Close() error { return n.namespace.Close() }

func (n *Network) inside(do func() error) error {
	return awayFromHost(func() error {
		if err := unix.Setns(int(n.namespace.Fd()), unix.CLONE_NEWNET); err != nil {
			return fmt.Errorf("entering the node's network: %w", err)
		}
		return do()
	})
}

// awayFromHost runs do on a thread that may change its network namespace. The
// thread is put back afterwards, or else never used again.
func awayFromHost(do func() error) error {
	result := make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		host, err := os.Open(threadNetwork)
		if err != nil {
			runtime.UnlockOSThread()
			result <- err
			return
		}
		defer host.Close()
		err = do()
		if unix.Setns(int(host.Fd()), unix.CLONE_NEWNET) == nil {
			runtime.UnlockOSThread()
		}
		result <- err
	}()
	return <-result
}

// bindBeforeTheAddressExists lets a listener be ready before the node has
// configured its interfaces.
func bindBeforeTheAddressExists(_, _ string, conn syscall.RawConn) error {
	var set error
	err := conn.Control(func(fd uintptr) { set = unix.SetsockoptInt(int(fd), unix.SOL_IP, unix.IP_FREEBIND, 1) })
	return errors.Join(err, set)
}
