package cluster

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/podsvc/podsvc/test/cluster/internal/registry"
)

// Image is a container image to be made. Its layers are not compressed.
type Image struct {
	// Busybox adds a lowest layer with busybox and its commands in /bin, and /tmp.
	Busybox bool
	// Folder, if set, is copied to the image's root.
	Folder string
	// Files are added last, by their path in the image.
	Files map[string]File

	Entrypoint, Cmd []string
	// Env holds NAME=value pairs. Without a PATH, the runtime's default applies.
	Env  []string
	User string
}

// File is a file of an Image, owned by root.
type File struct {
	Data []byte
	// Mode holds the permissions. The default is 0644.
	Mode fs.FileMode
}

// Push makes an image that the node sees as localhost:5000/nameAndTag, and at the
// other registries' ports. It needs a real node that Start started.
func (c *Cluster) Push(ctx context.Context, nameAndTag string, img Image) error {
	if c.registry == nil {
		return fmt.Errorf("cannot push %s: only the harness's own real node has a registry", nameAndTag)
	}
	parsed, err := reference.Parse(Registry + "/" + nameAndTag)
	tagged, ok := parsed.(reference.NamedTagged)
	if err != nil || !ok {
		return fmt.Errorf("cannot push %q: write it as name:tag, with the name in lower case", nameAndTag)
	}
	var layers [][]byte
	if img.Busybox {
		layers = append(layers, c.busybox)
	}
	if !img.Busybox || img.Folder != "" || len(img.Files) > 0 {
		layer, err := img.layer()
		if err != nil {
			return fmt.Errorf("making image %s: %w", nameAndTag, err)
		}
		layers = append(layers, layer)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	config := registry.Config{Entrypoint: img.Entrypoint, Cmd: img.Cmd, Env: img.Env, User: img.User}
	return c.registry.Add(reference.Path(tagged), tagged.Tag(), config, layers...)
}

func (img Image) layer() ([]byte, error) {
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	var errs []error
	if img.Folder != "" {
		errs = append(errs, archive.AddFS(os.DirFS(img.Folder)))
	}
	for _, path := range slices.Sorted(maps.Keys(img.Files)) {
		errs = append(errs, addFile(archive, path, img.Files[path]))
	}
	err := errors.Join(append(errs, archive.Close())...)
	return layer.Bytes(), err
}

func busyboxLayer(ctx context.Context, busybox string) ([]byte, error) {
	program, err := os.ReadFile(busybox)
	if err != nil {
		return nil, err
	}
	commands, err := exec.CommandContext(ctx, busybox, "--list").Output()
	if err != nil {
		return nil, fmt.Errorf("listing the commands of %s: %w", busybox, err)
	}
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	errs := []error{
		archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777}),
		archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "bin/", Mode: 0o755}),
		addFile(archive, "bin/busybox", File{Data: program, Mode: 0o755}),
	}
	for command := range strings.FieldsSeq(string(commands)) {
		if command != "busybox" {
			errs = append(errs, archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: "bin/" + command, Linkname: "busybox", Mode: 0o777}))
		}
	}
	err = errors.Join(append(errs, archive.Close())...)
	return layer.Bytes(), err
}

func addFile(archive *tar.Writer, path string, file File) error {
	header := &tar.Header{Name: strings.TrimPrefix(path, "/"), Size: int64(len(file.Data)), Mode: int64(cmp.Or(file.Mode.Perm(), 0o644))}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err := archive.Write(file.Data)
	return err
}
