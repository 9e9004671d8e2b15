package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// buildKwok builds kwok from its Go module, since conda-forge has no package.
func (f *Finder) buildKwok(ctx context.Context) (string, error) {
	dir, err := f.ensure(ctx, "kwok-"+kwokVersion, "kwok "+kwokVersion+" (the build takes a few minutes)", func(dir string) error {
		cmd := exec.CommandContext(ctx, "go", "install", kwokModule+"/cmd/kwok@"+kwokVersion)
		cmd.Dir, cmd.Env = f.Cache, append(os.Environ(), "GOBIN="+dir)
		_, err := run(cmd)
		return err
	})
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "kwok"), nil
}

// KwokStages returns the files of kwok's own rules under which nodes and pods
// become ready, and pods go away, at once.
func (f *Finder) KwokStages(ctx context.Context) ([]string, error) {
	cmd := exec.CommandContext(ctx, "go", "mod", "download", "-json", kwokModule+"@"+kwokVersion)
	cmd.Dir = "/" // outside any module, so that no go.sum changes
	out, err := run(cmd)
	if err != nil {
		return nil, err
	}
	var module struct{ Dir string }
	if err := json.Unmarshal(out, &module); err != nil {
		return nil, fmt.Errorf("reading the output of %s: %w", cmd, err)
	}
	stages := filepath.Join(module.Dir, "kustomize", "stage")
	return []string{
		filepath.Join(stages, "node/fast/node-initialize.yaml"),
		filepath.Join(stages, "node/heartbeat-with-lease/node-heartbeat-with-lease.yaml"),
		filepath.Join(stages, "pod/fast/pod-ready.yaml"),
		filepath.Join(stages, "pod/fast/pod-delete.yaml"),
	}, nil
}
