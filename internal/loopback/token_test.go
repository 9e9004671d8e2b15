package loopback

import (
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func setHome(t *testing.T, home string) {
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
}

func listen(t *testing.T, address string) (net.Listener, netip.AddrPort) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener, netip.MustParseAddrPort(listener.Addr().String())
}

func issue(t *testing.T, address string) (*Listener, netip.AddrPort) {
	t.Helper()
	plain, bound := listen(t, address)
	listener, err := IssueToken(plain)
	must(t, err)
	return listener, bound
}

func TestATokenIsForTheBoundAddressAndLastsAsLongAsItsListener(t *testing.T) {
	setHome(t, t.TempDir())
	first, address := issue(t, "localhost:0")
	if got := ReadToken(address); got == "" || got != first.Token {
		t.Errorf("want %q, got %q", first.Token, got)
	}
	for _, other := range []netip.AddrPort{
		netip.AddrPortFrom(address.Addr(), address.Port()+1), netip.AddrPortFrom(address.Addr().Next(), address.Port()),
	} {
		if ReadToken(other) != "" {
			t.Errorf("%s has the token of %s", other, address)
		}
	}
	must(t, first.Close())
	if ReadToken(address) != "" {
		t.Error("the token has outlasted its listener")
	}

	second, _ := issue(t, address.String())
	_ = first.Close()
	if got := ReadToken(address); got != second.Token || got == first.Token {
		t.Errorf("want the new token %q, got %q", second.Token, got)
	}
}

func TestWhatWasLeftOpenToOthersGetsNoToken(t *testing.T) {
	setHome(t, t.TempDir())
	killed, address := issue(t, "127.0.0.1:0")
	must(t, killed.Listener.Close())
	folder, link := filepath.Dir(killed.Path), filepath.Join(t.TempDir(), "link")
	must(t, os.Chmod(folder, 0o777))
	must(t, os.Chmod(killed.Path, 0o666))
	must(t, os.Link(killed.Path, link))

	listener, _ := issue(t, address.String())
	for path, want := range map[string]fs.FileMode{listener.Path: 0o600, folder: 0o700} {
		info, err := os.Stat(path)
		if must(t, err); info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", path, info.Mode(), want)
		}
	}
	if old, _ := os.ReadFile(link); string(old) != killed.Token+"\n" || ReadToken(address) != listener.Token {
		t.Errorf("the old file has %q, and the new one %q", old, ReadToken(address))
	}
}

func TestWithNoHomeThereIsNoToken(t *testing.T) {
	setHome(t, "")
	listener, address := listen(t, "127.0.0.1:0")
	if _, err := IssueToken(listener); err == nil || ReadToken(address) != "" {
		t.Errorf("got %v and the token %q", err, ReadToken(address))
	}
}
