package registry

import (
	"crypto/rand"
	"io"
	"net/http"
	"strconv"
	"strings"
)

func (g *Registry) receiveManifest(w http.ResponseWriter, r *http.Request, ref reference) {
	data, err := io.ReadAll(r.Body)
	if err != nil {
		refuse(w, http.StatusBadRequest, "MANIFEST_INVALID", err.Error())
		return
	}
	w.Header().Set("Docker-Content-Digest", g.putManifest(ref, manifest{r.Header.Get("Content-Type"), data}))
	w.Header().Set("Location", r.URL.Path)
	w.WriteHeader(http.StatusCreated)
}

// receiveBlob takes one step of an upload. A request with no id opens it, each
// body is appended, and a request that names the digest closes it.
func (g *Registry) receiveBlob(w http.ResponseWriter, r *http.Request, id string) {
	chunk, err := io.ReadAll(r.Body)
	if err != nil {
		refuse(w, http.StatusBadRequest, "BLOB_UPLOAD_INVALID", err.Error())
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	data, open := g.uploads[id]
	if id != "" && !open {
		refuse(w, http.StatusNotFound, "BLOB_UPLOAD_UNKNOWN", "blob upload unknown to registry")
		return
	}
	delete(g.uploads, id)
	data = append(data, chunk...)
	repository, _, _ := strings.Cut(r.URL.Path, "/blobs/uploads/")

	switch digest := r.URL.Query().Get("digest"); {
	case r.Method == http.MethodDelete:
		w.WriteHeader(http.StatusNoContent)
	case digest == "":
		if id == "" {
			id = rand.Text()
		}
		g.uploads[id] = data
		w.Header().Set("Location", repository+"/blobs/uploads/"+id)
		w.Header().Set("Range", "0-"+strconv.Itoa(max(0, len(data)-1)))
		w.WriteHeader(http.StatusAccepted)
	case digest != digestOf(data):
		refuse(w, http.StatusBadRequest, "DIGEST_INVALID", "the digest does not match the content")
	default:
		g.blobs[digest] = data
		w.Header().Set("Location", repository+"/blobs/"+digest)
		w.Header().Set("Docker-Content-Digest", digest)
		w.WriteHeader(http.StatusCreated)
	}
}
