package httpapi

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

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
