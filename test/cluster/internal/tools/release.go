package tools

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// download writes a released program to target, if the release matches the
// checksum that its makers publish.
func (f *Finder) download(ctx context.Context, r release, target string) error {
	sums, err := f.get(ctx, r.checksums)
	if err != nil {
		return err
	}
	want, ok := checksumOf(path.Base(r.url), string(sums))
	if !ok {
		return fmt.Errorf("%s has no checksum for %s", r.checksums, path.Base(r.url))
	}
	data, err := f.get(ctx, r.url)
	if err != nil {
		return err
	}
	if got := fmt.Sprintf("%x", sha256.Sum256(data)); !strings.EqualFold(got, want) {
		return fmt.Errorf("its checksum is %s, but %s says %s", got, r.checksums, want)
	}
	if r.member != "" {
		if data, err = extract(data, r.member); err != nil {
			return fmt.Errorf("looking for %s in the archive: %w", r.member, err)
		}
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	return os.WriteFile(target, data, 0o755)
}

func (f *Finder) get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := f.Client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}

// checksumOf reads a file that holds one bare sum, or lines of sum and name.
func checksumOf(name, sums string) (string, bool) {
	if fields := strings.Fields(sums); len(fields) == 1 {
		return fields[0], true
	}
	for line := range strings.Lines(sums) {
		if fields := strings.Fields(line); len(fields) == 2 && path.Base(strings.TrimPrefix(fields[1], "*")) == name {
			return fields[0], true
		}
	}
	return "", false
}

func extract(archive []byte, member string) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	files := tar.NewReader(unzipped)
	for {
		header, err := files.Next()
		if err != nil {
			return nil, err
		}
		if path.Clean(header.Name) == member {
			return io.ReadAll(files)
		}
	}
}
