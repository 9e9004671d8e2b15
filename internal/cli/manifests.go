package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/podsvc/podsvc/internal/check"
	"github.com/podsvc/podsvc/internal/cli/manifestfile"
)

// readManifests returns the objects that some files, folders or standard input name. It is an error if they
// name none, or standard input does, as when the command before a pipe has failed.
func (c *console) readManifests(ctx context.Context, paths []string) (refs []check.Ref, err error) {
	if err := requireOneStdin(paths); err != nil {
		return nil, err
	}
	for _, path := range paths {
		files, err := manifestsIn(path)
		if err != nil {
			return nil, fmt.Errorf("-f: %w", err)
		}
		for _, file := range files {
			name, data, err := c.readFile(ctx, file, fileLimit{16, "so split it, or name its objects by a label (-l)"})
			if err != nil {
				return nil, fmt.Errorf("-f: %w", err)
			}
			found, err := manifestfile.Read(name, data)
			if err != nil {
				return nil, err
			}
			if file == "-" && len(found) == 0 {
				return nil, errors.New("there is no object in -f -")
			}
			refs = append(refs, found...)
		}
	}
	if len(refs) == 0 && len(paths) > 0 {
		return nil, fmt.Errorf("there is no object in -f %s", strings.Join(paths, " or "))
	}
	return refs, nil
}

// manifestsIn returns the files of a folder that kubectl would read, or else the path itself.
func manifestsIn(path string) (files []string, err error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(entry.Name())) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	return files, err
}
