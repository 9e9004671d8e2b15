package node

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Paths inside the node.
const (
	binDir  = "/run/node/bin"
	workDir = "/run/node/work" // the cluster's folder
)

// isolateFiles gives the node a /proc, /run, /var/lib and /var/log of its own.
func isolateFiles(programs map[string]string) error {
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := mount("proc", "/proc", "proc", 0, ""); err != nil {
		return err
	}
	// The programs and the working folder may lie in a folder that is about to be covered.
	opened := map[string]*os.File{}
	for name, path := range programs {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		opened[name] = file
	}
	if err := mount("tmpfs", "/run", "tmpfs", 0, ""); err != nil {
		return err
	}
	for _, dir := range []string{binDir, workDir, "var/lib", "var/log"} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	errs := []error{bind(".", workDir), bind("var/lib", "/var/lib"), bind("var/log", "/var/log")}
	for name, file := range opened {
		target := filepath.Join(binDir, name)
		errs = append(errs, os.WriteFile(target, nil, 0o755), bind(fmt.Sprintf("/proc/self/fd/%d", file.Fd()), target))
	}
	return errors.Join(append(errs, maskKernelSettings(), os.Chdir(workDir))...)
}

// maskKernelSettings shows the kubelet the values that it insists on, which it
// would otherwise write to the host's kernel.
func maskKernelSettings() error {
	for setting, value := range map[string]string{
		"vm/overcommit_memory": "1", "vm/panic_on_oom": "0", "kernel/panic": "10", "kernel/panic_on_oops": "1",
		"kernel/keys/root_maxkeys": "1000000", "kernel/keys/root_maxbytes": "25000000",
	} {
		mask, target := filepath.Join("/run/node", filepath.Base(setting)), filepath.Join("/proc/sys", setting)
		if unix.Access(target, unix.F_OK) != nil {
			continue
		}
		if err := errors.Join(os.WriteFile(mask, []byte(value+"\n"), 0o644), bind(mask, target)); err != nil {
			return err
		}
	}
	return nil
}

func bind(source, target string) error { return mount(source, target, "", unix.MS_BIND, "") }

func mount(source, target, fstype string, flags uintptr, options string) error {
	if err := unix.Mount(source, target, fstype, flags, options); err != nil {
		return fmt.Errorf("mounting %s: %w", target, err)
	}
	return nil
}
