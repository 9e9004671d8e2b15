// Package ui holds the page at /ui: static files that call the public API, and nothing else.
package ui

import (
	"embed"
	"path"
)

// Policy is the page's Content-Security-Policy. It may load and call only podsvc, run no inline code,
// stand in no frame, and never turn a string into markup.
const Policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Index is the file that every address of the page is answered with.
const Index = "index.html"

//go:embed files
var files embed.FS

// File returns one of the page's files and its content type, or false.
func File(name string) (content []byte, contentType string, found bool) {
	contentType = map[string]string{
		".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml",
	}[path.Ext(name)]
	content, err := files.ReadFile("files/" + name)
	return content, contentType, err == nil
}
