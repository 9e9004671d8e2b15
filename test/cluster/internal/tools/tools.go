// Package tools finds the programs that the test cluster needs: on PATH, or else
// in a cache folder that it fills. It installs nothing system-wide.
package tools

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

var fullVersion = regexp.MustCompile(`^\d+\.\d+\.\d+$`)

// Finder finds programs. Several processes may share its cache at once.
type Finder struct {
	Cache  string       // the folder that holds what was fetched
	Client *http.Client // fetches the makers' releases
	Log    io.Writer    // gets a line for each fetch
}

// New returns a Finder whose cache is "podsvc" in the user's cache folder.
func New(log io.Writer) (*Finder, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("finding a folder for the cluster's programs: %w", err)
	}
	return &Finder{Cache: filepath.Join(cache, "podsvc"), Client: http.DefaultClient, Log: log}, nil
}

// Find returns the absolute path of a program. One that is not on PATH comes from
// conda-forge, or from its makers on a machine without micromamba or conda. kwok is
// built, and Prometheus comes from Debian.
func (f *Finder) Find(ctx context.Context, name string) (string, error) {
	p, pinned := lookup(name)
	if path, ok := onPath(name); ok && !p.exact && !isBrokenShim(ctx, path) {
		return path, nil
	}
	if p.exact && !fullVersion.MatchString(p.version) {
		return "", fmt.Errorf("%s must be a whole version, such as 1.30.3", KubernetesVariable)
	}
	switch name {
	case "kwok":
		return f.buildKwok(ctx)
	case "prometheus", "promtool":
		return f.unpackPrometheus(ctx, name)
	}
	if !pinned {
		return "", fmt.Errorf("%s is not on PATH, and is not a program that can be fetched", name)
	}
	packaged, released := p.conda+"-"+p.version+"-conda", name+"-"+p.version+"-release"
	for _, entry := range []string{packaged, released} {
		if f.has(entry) {
			return filepath.Join(f.Cache, entry, "bin", name), nil
		}
	}
	var dir string
	var err error
	if conda, ok := onPath("micromamba", "conda"); ok {
		dir, err = f.ensure(ctx, packaged, p.conda+" "+p.version+" from conda-forge", func(dir string) error {
			_, err := run(exec.CommandContext(ctx, conda, "create", "--yes", "--quiet", "--prefix", dir,
				"--override-channels", "--channel", "conda-forge", p.conda+"="+p.version))
			return err
		})
	} else if p.release.url == "" {
		err = fmt.Errorf("%s is not on PATH; install it, or micromamba, which can fetch it", name)
	} else {
		dir, err = f.ensure(ctx, released, p.release.url, func(dir string) error {
			return f.download(ctx, p.release, filepath.Join(dir, "bin", name))
		})
	}
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "bin", name), nil
}

// isBrokenShim reports whether a version manager such as pyenv has put a program on PATH that it will not run.
func isBrokenShim(ctx context.Context, path string) bool {
	return filepath.Base(filepath.Dir(path)) == "shims" && exec.CommandContext(ctx, path, "--help").Run() != nil
}

// onPath returns the first of the names that is on PATH.
func onPath(names ...string) (string, bool) {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			path, err = filepath.Abs(path)
			return path, err == nil
		}
	}
	return "", false
}
