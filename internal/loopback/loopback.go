// Package loopback holds what the server and the command line share about a podsvc on a loopback address: how
// to tell one, and its token, in a file that only the user who started it can read.
package loopback

import (
	"net/netip"
	"net/url"
	"strings"
)

// Is reports whether a host, with or without a port, is localhost or a loopback address.
func Is(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
