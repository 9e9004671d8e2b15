package httpapi

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/swaggest/swgui/v5emb"

	"github.com/podsvc/podsvc/internal/http/ui"
)

// getPage serves the page at /ui and its files. They hold no data, so anyone may have them.
func getPage(w http.ResponseWriter, r *http.Request) error {
	content, contentType, found := ui.File(cmp.Or(r.PathValue("file"), ui.Index))
	if !found {
		return refusal{http.StatusNotFound, "the page has no such file"}
	}
	w.Header().Set("Content-Security-Policy", ui.Policy)
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-cache")
	write(w, http.StatusOK, contentType, content)
	return nil
}

// redirectWithoutSlash sends an address of the page that ends in a slash to the same one without.
func redirectWithoutSlash(w http.ResponseWriter, r *http.Request) {
	target := url.URL{Path: strings.TrimSuffix(r.URL.Path, "/"), RawQuery: r.URL.RawQuery}
	http.Redirect(w, r, target.String(), http.StatusFound)
}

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
