// Package registry is an in-memory container registry. It speaks enough of the
// OCI distribution protocol to pull and push, and can be made to misbehave.
package registry

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"
)

// Registry is an http.Handler. It is safe for concurrent use.
type Registry struct {
	mu        sync.Mutex
	blobs     map[string][]byte // by digest; all repositories share them
	manifests map[reference]manifest
	uploads   map[string][]byte
}

type reference struct{ repository, tagOrDigest string }

type manifest struct {
	mediaType string
	data      []byte
}

// New returns an empty registry.
func New() *Registry {
	return &Registry{blobs: map[string][]byte{}, manifests: map[reference]manifest{}, uploads: map[string][]byte{}}
}

func (g *Registry) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Docker-Distribution-Api-Version", "registry/2.0")
	path, ok := strings.CutPrefix(r.URL.Path, "/v2/")
	if ok && path == "" {
		return
	}
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead
	repository, tag, isManifest := strings.Cut(path, "/manifests/")
	_, upload, isUpload := strings.Cut(path, "/blobs/uploads/")
	_, digest, isBlob := strings.Cut(path, "/blobs/")
	switch {
	case ok && isManifest && reads:
		g.serveManifest(w, r, reference{repository, tag})
	case ok && isManifest && r.Method == http.MethodPut:
		g.receiveManifest(w, r, reference{repository, tag})
	case ok && isUpload && !reads:
		g.receiveBlob(w, r, upload)
	case ok && isBlob && reads:
		g.serveBlob(w, r, digest)
	default:
		refuse(w, http.StatusNotFound, "UNSUPPORTED", "the operation is unsupported")
	}
}

func (g *Registry) serveManifest(w http.ResponseWriter, r *http.Request, ref reference) {
	g.mu.Lock()
	m, ok := g.manifests[ref]
	g.mu.Unlock()
	if !ok {
		refuse(w, http.StatusNotFound, "MANIFEST_UNKNOWN", "manifest unknown")
		return
	}
	serve(w, r, m.mediaType, digestOf(m.data), m.data)
}

func (g *Registry) serveBlob(w http.ResponseWriter, r *http.Request, digest string) {
	g.mu.Lock()
	data, ok := g.blobs[digest]
	g.mu.Unlock()
	if !ok {
		refuse(w, http.StatusNotFound, "BLOB_UNKNOWN", "blob unknown to registry")
		return
	}
	serve(w, r, "application/octet-stream", digest, data)
}

func (g *Registry) putBlob(data []byte) string {
	digest := digestOf(data)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.blobs[digest] = data
	return digest
}

func (g *Registry) putManifest(ref reference, m manifest) string {
	digest := digestOf(m.data)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.manifests[ref] = m
	g.manifests[reference{ref.repository, digest}] = m
	return digest
}

func digestOf(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

func serve(w http.ResponseWriter, r *http.Request, mediaType, digest string, data []byte) {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Docker-Content-Digest", digest)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
}

func refuse(w http.ResponseWriter, status int, code, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"errors": []map[string]string{{"code": code, "message": message}}})
}
