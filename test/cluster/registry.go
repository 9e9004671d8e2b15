package cluster

import (
	"context"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/podsvc/podsvc/test/cluster/internal/node"
	"github.com/podsvc/podsvc/test/cluster/internal/registry"
)

// The registries that the real node sees. All that answer hold the same images.
const (
	// Registry works.
	Registry = "localhost:5000"
	// SlowRegistry sends 25 kB a second. The node fetches only layers that it
	// lacks, so the time of a pull is set by the size of an Image's own files.
	SlowRegistry = "localhost:5001"
	// LateRegistry drops connections until SetLateRegistry(true).
	LateRegistry = "localhost:5002"
	// PrivateRegistry answers 401, except to RegistryUser with RegistryPassword.
	PrivateRegistry = "localhost:5003"
	// AbsentRegistry refuses connections.
	AbsentRegistry = "localhost:5999"
)

// The credentials of PrivateRegistry.
const (
	RegistryUser     = "tester"
	RegistryPassword = "open-sesame"
)

// RegistryAddress is the host and port at which the host pulls from and pushes to
// Registry, over plain HTTP. It is empty unless Start started a real node.
func (c *Cluster) RegistryAddress() string { return c.registryAddress }

// SetLateRegistry makes LateRegistry work, or fail again.
func (c *Cluster) SetLateRegistry(up bool) { c.lateRegistry.Store(up) }

func (c *Cluster) startRegistry(ctx context.Context, network *node.Network, busybox string) (err error) {
	c.registry = registry.New()
	if c.busybox, err = busyboxLayer(ctx, busybox); err != nil {
		return err
	}
	for image, command := range map[string][]string{c.Image: {"/bin/sh"}, node.PauseImage: {"/bin/sleep", "2147483647"}} {
		if err := c.Push(ctx, strings.TrimPrefix(image, Registry+"/"), Image{Busybox: true, Cmd: command}); err != nil {
			return err
		}
	}
	for address, handler := range map[string]http.Handler{
		Registry:        c.registry,
		SlowRegistry:    registry.Slow(c.registry, 25_000),
		LateRegistry:    registry.Gated(c.registry, c.lateRegistry.Load),
		PrivateRegistry: registry.Private(c.registry, RegistryUser, RegistryPassword),
	} {
		listener, err := network.Listen(strings.Replace(address, "localhost", "127.0.0.1", 1))
		if err != nil {
			return err
		}
		c.serve(listener, handler)
	}
	listener, err := net.Listen("tcp4", loopback(0))
	if err != nil {
		return err
	}
	c.registryAddress = listener.Addr().String()
	c.serve(listener, c.registry)
	return nil
}

func (c *Cluster) serve(listener net.Listener, handler http.Handler) {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	c.closers = append(c.closers, server)
	go func() { _ = server.Serve(listener) }() // it returns when Stop closes the server
}
