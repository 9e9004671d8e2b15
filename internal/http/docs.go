package httpapi

import (
	"net/http"

	"github.com/swaggest/swgui/v5emb"
)

// docsPolicy keeps the page from loading or calling anything but podsvc, and out
// of other sites' frames, where a visitor could be led to click on it.
const docsPolicy = "default-src 'self' 'unsafe-inline' data: blob:; frame-ancestors 'none'"

// newDocs serves Swagger UI, and its embedded scripts and styles, at /docs.
func newDocs() handler {
	ui := v5emb.New("podsvc", "/openapi.yaml", "/docs/")
	return func(w http.ResponseWriter, r *http.Request) error {
		limitWrite(w)
		w.Header().Set("Content-Security-Policy", docsPolicy)
		ui.ServeHTTP(w, r)
		return nil
	}
}
