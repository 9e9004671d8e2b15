package tools

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
)

// unpackPrometheus returns prometheus or promtool from Debian's packages. Debian
// 12 has both in the package prometheus; later releases give promtool its own.
func (f *Finder) unpackPrometheus(ctx context.Context, name string) (string, error) {
	const advice = "install Prometheus, and put prometheus and promtool on PATH"
	for _, pkg := range slices.Compact([]string{"prometheus", name}) {
		entry := pkg + "-debian"
		if missing := missingApt(); missing != "" && !f.has(entry) {
			return "", fmt.Errorf("%s is not on PATH, and Debian's package cannot be fetched without %s: %s", name, missing, advice)
		}
		root, err := f.ensure(ctx, entry, "Debian's package "+pkg, func(dir string) error { return unpack(ctx, dir, pkg) })
		if err != nil {
			return "", fmt.Errorf("%w\ntry again, or %s", err, advice)
		}
		if path, ok := onPath(filepath.Join(root, "usr", "bin", name)); ok {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is neither on PATH nor in Debian's package: %s", name, advice)
}
