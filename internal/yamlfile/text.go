package yamlfile

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var carriageReturns = regexp.MustCompile(`\r+\n?`)

// asLineEnds counts carriage returns as line ends, unless a line feed follows them.
func asLineEnds(found string) string {
	if strings.HasSuffix(found, "\n") {
		return "\n"
	}
	return strings.Repeat("\n", len(found))
}

// Text returns a file as UTF-8, with no byte order mark and with Unix line ends.
func Text(name string, data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	// Files that have been joined have a mark at the start of each part.
	text := strings.ReplaceAll(carriageReturns.ReplaceAllStringFunc(string(data), asLineEnds), "\n\uFEFF", "\n")
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", fmt.Errorf("%s:%d: this is not UTF-8 text; save the file as UTF-8", name, i+1)
		}
	}
	return text, nil
}
