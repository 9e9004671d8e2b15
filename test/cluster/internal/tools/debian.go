package tools

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const debianEntry = "node-debian"

// CheckRuntime says why Runtime cannot work on this machine, or returns nil.
func (f *Finder) CheckRuntime() error {
	if _, err := installedRuntime(); err == nil || f.has(debianEntry) {
		return nil
	}
	if missing := missingApt(); missing != "" {
		return fmt.Errorf("it needs Debian's packages, and %s is not on PATH", missing)
	}
	return nil
}

// missingApt names a program that unpack needs and PATH lacks, or is empty.
func missingApt() string {
	for _, name := range []string{"apt-get", "dpkg-deb"} {
		if _, ok := onPath(name); !ok {
			return name
		}
	}
	return ""
}

// Runtime returns the paths, by name, of containerd, its shim, runc, a static
// busybox and the CNI plugins. They have to suit each other, so unless all are
// installed, all come from the packages of the machine's Debian release.
func (f *Finder) Runtime(ctx context.Context) (map[string]string, error) {
	if programs, err := installedRuntime(); err == nil {
		return programs, nil
	}
	root, err := f.ensure(ctx, debianEntry, "containerd, runc, the CNI plugins and busybox from Debian's packages", func(dir string) error {
		return unpack(ctx, dir, "containerd", "runc", "containernetworking-plugins", "busybox-static")
	})
	if err != nil {
		return nil, err
	}
	return runtimeIn(root, []string{"usr/bin", "usr/sbin", "bin"})
}

func installedRuntime() (map[string]string, error) {
	return runtimeIn("/", filepath.SplitList(os.Getenv("PATH")))
}

func runtimeIn(root string, path []string) (map[string]string, error) {
	// The plugins are not looked for on PATH, where "bridge" is another program.
	plugins := []string{"usr/lib/cni", "opt/cni/bin"}
	programs := map[string]string{}
	for name, dirs := range map[string][]string{
		"containerd": path, "containerd-shim-runc-v2": path, "runc": path, "busybox": path,
		"bridge": plugins, "host-local": plugins, "loopback": plugins,
	} {
		for _, dir := range dirs {
			if found, err := exec.LookPath(filepath.Join(root, dir, name)); err == nil {
				programs[name] = found
				break
			}
		}
		if programs[name] == "" {
			return nil, fmt.Errorf("%s is missing under %s", name, root)
		}
	}
	return programs, checkStatic(programs["busybox"])
}

// checkStatic makes sure that a program can run in an image with no libraries.
func checkStatic(program string) error {
	file, err := elf.Open(program)
	if err != nil {
		return err
	}
	defer file.Close()
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return errors.New(program + " is not statically linked")
	}
	return nil
}

// unpack extracts packages into dir. apt verifies them as usual, but keeps its
// lists in dir and runs none of its hooks, so the system does not change.
func unpack(ctx context.Context, dir string, packages ...string) error {
	work := filepath.Join(dir, "apt")
	if err := os.MkdirAll(filepath.Join(work, "lists", "partial"), 0o755); err != nil {
		return err
	}
	config := fmt.Sprintf(`Dir::State::Lists "%[1]s/lists";
Dir::Cache "%[1]s";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
`, work)
	if err := os.WriteFile(filepath.Join(work, "apt.conf"), []byte(config), 0o644); err != nil {
		return err
	}
	apt := func(args ...string) error {
		cmd := exec.CommandContext(ctx, "apt-get", append([]string{"--quiet", "--config-file", "apt.conf"}, args...)...)
		cmd.Dir = work
		_, err := run(cmd)
		return err
	}
	// An update fails if any source does, even one that is not needed here.
	updated := apt("update")
	if err := apt(append([]string{"download"}, packages...)...); err != nil {
		return errors.Join(updated, err)
	}
	entries, err := os.ReadDir(work)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".deb" {
			continue
		}
		if _, err := run(exec.CommandContext(ctx, "dpkg-deb", "--extract", filepath.Join(work, entry.Name()), dir)); err != nil {
			return err
		}
	}
	return os.RemoveAll(work)
}
