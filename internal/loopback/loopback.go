// Package loopback holds what the server and the command line share about a podsvc on a loopback address: how
// to tell one, and its token, in a file that only the user who started it can read.
package loopback

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// Is reports whether a host, with or without a port, is localhost or a loopback address.
func Is(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// Listener is a listener whose address has a token file, until Close.
type Listener struct {
	net.Listener
	// Token is what the file at Path holds.
	Token, Path string

	remove sync.Once
}

// IssueToken makes a new token for the address of a TCP listener. Only one process can hold an
// address, so a file that is there already is that of a podsvc which was killed.
func IssueToken(listener net.Listener) (*Listener, error) {
	path, err := pathOf(listener.Addr().(*net.TCPAddr).AddrPort())
	if err != nil {
		return nil, err
	}
	token := rand.Text()
	if err := writePrivate(path, token+"\n"); err != nil {
		return nil, err
	}
	return &Listener{Listener: listener, Token: token, Path: path}, nil
}

// Close removes the file while it still holds the address. Any later, the file could be the next podsvc's.
func (l *Listener) Close() error {
	l.remove.Do(func() { _ = os.Remove(l.Path) }) // A token that is left behind opens nothing.
	return l.Listener.Close()
}

// ReadToken returns the token for an address, or "" if this user has none.
func ReadToken(address netip.AddrPort) string {
	path, err := pathOf(address)
	if err != nil {
		return ""
	}
	token, _ := os.ReadFile(path) // podsvc's 401 says where the file should be.
	return strings.TrimSpace(string(token))
}

func pathOf(address netip.AddrPort) (string, error) {
	config, err := os.UserConfigDir()
	name := strings.NewReplacer(":", "_", "[", "", "]", "").Replace(address.String())
	return filepath.Join(config, "podsvc", "tokens", name), err
}

// writePrivate makes a new file, since one that is there may be a link, or open to others.
func writePrivate(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.Chmod(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}
