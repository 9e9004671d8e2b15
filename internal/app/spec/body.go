package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	jsonSpace   = " \t\r\n"
	badEncoding = "the text is not UTF-8, nor UTF-16 with a byte order mark"
)

// read parses the body as a JSON object, calls fields to build the request from it,
// and refuses the keys that fields did not ask for. Its error is Malformed or Invalid.
func read[T any](namespace string, body []byte, fields func(*object) T) (T, error) {
	var none T
	text, err := toUTF8(body)
	if err != nil {
		return none, err
	}
	if err := checkSyntax(text); err != nil {
		return none, err
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, text) // The syntax is checked.
	root := value{report: &report{}, memo: memo{}, raw: compact.Bytes()}
	if !root.isObject() {
		return none, Invalid{{bodyField, "must be a JSON object, not " + root.kind()}}
	}
	if !isDNSLabel(namespace) {
		root.report.add("namespace", dnsLabelRule)
	}
	o := root.object()
	readMeta(o.get("meta"))
	request := fields(o)
	o.refuseUnknown()
	if err := root.report.err(); err != nil {
		return none, err
	}
	return request, nil
}

// toUTF8 drops a byte order mark, and converts UTF-16 that has one, as Windows PowerShell
// writes it. It refuses broken text, which encoding/json would silently repair.
func toUTF8(body []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), body)
	// This finds broken UTF-8, and also the U+FFFD that now stands for broken UTF-16. Sound UTF-8 may hold that character.
	if at := bytes.IndexRune(text, utf8.RuneError); at >= 0 && !utf8.Valid(body) {
		return nil, malformedAfter(text[:at], badEncoding)
	}
	return text, err
}

// orEmptyObject returns {} for a body that holds nothing but white space.
func orEmptyObject(body []byte) []byte {
	if text, err := toUTF8(body); err == nil && len(bytes.Trim(text, jsonSpace)) == 0 {
		return []byte("{}")
	}
	return body
}

// checkSyntax words its own errors, because those of encoding/json quote the input.
func checkSyntax(text []byte) error {
	if len(bytes.Trim(text, jsonSpace)) == 0 {
		return malformedAfter(text, "it is empty; send an object")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		at := min(max(int(syntax.Offset)-1, 0), len(text)-1)
		return malformedAfter(text[:at], syntaxHint(text[:at], text[at]))
	}
	if err != nil {
		return malformedAfter(text, "it ends too early")
	}
	if rest := bytes.TrimLeft(text[decoder.InputOffset():], jsonSpace); len(rest) > 0 {
		return malformedAfter(text[:len(text)-len(rest)], "more follows the first value")
	}
	return nil
}

func syntaxHint(before []byte, unexpected byte) string {
	switch unexpected {
	case 0:
		return badEncoding
	case '\'':
		return "strings take double quotes"
	case '/', '#':
		return "JSON has no comments"
	case '\n', '\r', '\t':
		return "a line break or tab inside a value must be escaped"
	case '[', '{':
		return "a comma or colon is missing, or the nesting is too deep"
	case ']', '}':
		if bytes.HasSuffix(bytes.TrimRight(before, jsonSpace), []byte(",")) {
			return "no comma may follow the last item"
		}
	}
	return "unexpected character; check the quotes and commas"
}

// malformedAfter returns an error with the line and column of the character that follows before.
func malformedAfter(before []byte, why string) Malformed {
	line := bytes.Count(before, []byte("\n")) + 1
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return Malformed{fmt.Sprintf("the body is not valid JSON at line %d, column %d: %s", line, column, why)}
}
