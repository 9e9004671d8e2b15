package registry

import (
	"encoding/json"
	"runtime"
)

const mediaTypePrefix = "application/vnd.oci.image."

// Config is how a container of an image runs, in the words of the OCI image format.
type Config struct {
	Entrypoint []string `json:",omitempty"`
	Cmd        []string `json:",omitempty"`
	Env        []string `json:",omitempty"`
	User       string   `json:",omitempty"`
}

type descriptor struct {
	MediaType string `json:"mediaType"`
	Digest    string `json:"digest"`
	Size      int    `json:"size"`
}

// Add stores an image for this machine's architecture, replacing any of that
// tag. Each layer is an uncompressed tar archive, the lowest first.
func (g *Registry) Add(repository, tag string, config Config, layers ...[]byte) error {
	var descriptors []descriptor
	var digests []string
	for _, layer := range layers {
		digest := g.putBlob(layer)
		descriptors = append(descriptors, descriptor{mediaTypePrefix + "layer.v1.tar", digest, len(layer)})
		digests = append(digests, digest)
	}
	settings, err := json.Marshal(map[string]any{
		"os": "linux", "architecture": runtime.GOARCH, "config": config,
		"rootfs": map[string]any{"type": "layers", "diff_ids": digests},
	})
	if err != nil {
		return err
	}
	m := manifest{mediaType: mediaTypePrefix + "manifest.v1+json"}
	m.data, err = json.Marshal(map[string]any{
		"schemaVersion": 2, "mediaType": m.mediaType, "layers": descriptors,
		"config": descriptor{mediaTypePrefix + "config.v1+json", g.putBlob(settings), len(settings)},
	})
	if err != nil {
		return err
	}
	g.putManifest(reference{repository, tag}, m)
	return nil
}
