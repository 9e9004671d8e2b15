package releasefile

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var lineEnd = regexp.MustCompile(`\r*\n|\r`)

// textOf returns a file as UTF-8, with no byte order mark and with Unix line ends.
func textOf(name string, data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	// Files that have been joined have a mark at the start of each part.
	text := strings.ReplaceAll(lineEnd.ReplaceAllString(string(data), "\n"), "\n\uFEFF", "\n")
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", fmt.Errorf("%s: this is not UTF-8 text; save the file as UTF-8", place(name, i+1))
		}
	}
	return text, nil
}
