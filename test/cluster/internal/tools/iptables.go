package tools

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// IPTables returns an environment in which a program finds iptables: the one on PATH, or else Debian's.
func (f *Finder) IPTables(ctx context.Context) ([]string, error) {
	if path, ok := onPath("iptables"); ok {
		return []string{"PATH=" + filepath.Dir(path)}, nil
	}
	root, err := f.ensure(ctx, "iptables-debian", "iptables from Debian's packages", func(dir string) error {
		if err := unpack(ctx, dir, "iptables", "libxtables12", "libmnl0", "libnftnl11"); err != nil {
			return err
		}
		// Installing the package would make these links.
		for _, name := range []string{"iptables", "iptables-save", "iptables-restore"} {
			if err := os.Symlink("xtables-nft-multi", filepath.Join(dir, "usr", "sbin", name)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%w\ntry again, or put iptables on PATH", err)
	}
	// The libraries' folder is named after the machine's architecture.
	extensions, _ := filepath.Glob(filepath.Join(root, "usr", "lib", "*", "xtables"))
	if len(extensions) != 1 {
		return nil, fmt.Errorf("the extensions of iptables are missing under %s: put iptables on PATH", root)
	}
	return []string{"PATH=" + filepath.Join(root, "usr", "sbin"), "LD_LIBRARY_PATH=" + filepath.Dir(extensions[0]), "XTABLES_LIBDIR=" + extensions[0]}, nil
}
