package cluster

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

// Ports come from below the range that the kernel gives to outgoing connections,
// one of which could otherwise take the API server's port during an outage.
const firstPort, lastPort = 20000, 32767

// reservePort picks a free TCP port for another program to listen on. Until
// Stop it holds the UDP port of that number, which keeps other clusters off it.
func (c *Cluster) reservePort() (port int, err error) {
	for range 100 {
		port = firstPort + rand.IntN(lastPort-firstPort+1)
		var probe net.Listener
		var claim net.PacketConn
		if claim, err = net.ListenPacket("udp4", loopback(port)); err != nil {
			continue
		}
		if probe, err = net.Listen("tcp4", loopback(port)); err != nil {
			_ = claim.Close()
			continue
		}
		c.closers = append(c.closers, claim)
		return port, probe.Close()
	}
	return 0, fmt.Errorf("found no free port from %d to %d: %w", firstPort, lastPort, err)
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
