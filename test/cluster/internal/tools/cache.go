package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// completeMark is written last, so that an interrupted fetch is done again.
const completeMark = ".complete"

func (f *Finder) has(entry string) bool {
	_, err := os.Stat(filepath.Join(f.Cache, entry, completeMark))
	return err == nil
}

// ensure returns the folder of a cache entry. If the entry is missing, fill must
// create that folder; others who want the same entry wait meanwhile.
func (f *Finder) ensure(ctx context.Context, entry, what string, fill func(dir string) error) (string, error) {
	dir := filepath.Join(f.Cache, entry)
	if f.has(entry) {
		return dir, nil
	}
	if err := os.MkdirAll(f.Cache, 0o755); err != nil {
		return "", err
	}
	held, err := lock(ctx, dir+".lock")
	if err != nil {
		return "", fmt.Errorf("waiting for another fetch of %s: %w", what, err)
	}
	defer held.Close()
	if f.has(entry) {
		return dir, nil
	}
	fmt.Fprintf(f.Log, "cluster: fetching %s, once, into %s\n", what, f.Cache)
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := fill(dir); err != nil {
		return "", errors.Join(fmt.Errorf("fetching %s: %w", what, err), ctx.Err(), os.RemoveAll(dir))
	}
	return dir, os.WriteFile(filepath.Join(dir, completeMark), nil, 0o644)
}

// lock holds an exclusive lock until the file is closed or the process dies.
func lock(ctx context.Context, path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errors.Join(err, file.Close())
		}
		select {
		case <-ctx.Done():
			return nil, errors.Join(ctx.Err(), file.Close())
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// run returns a command's standard output, or an error that quotes all it said.
func run(cmd *exec.Cmd) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, 5*time.Second
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("%s: %w\n%s%s", cmd, err, &stdout, &stderr)
	}
	return stdout.Bytes(), nil
}
