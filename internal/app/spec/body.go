package spec

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	byteOrderMark = "\uFEFF"
	jsonSpace     = " \t\r\n"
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
	request := fields(o)
	o.refuseUnknown()
	if err := root.report.err(); err != nil {
		return none, err
	}
	return request, nil
}

// toUTF8 drops a byte order mark and converts UTF-16, which Windows PowerShell
// writes. It refuses broken text, which encoding/json would silently repair.
func toUTF8(body []byte) ([]byte, error) {
	if order := utf16Order(body); order != nil {
		var err error
		if body, err = fromUTF16(body, order); err != nil {
			return nil, err
		}
	}
	body = bytes.TrimPrefix(body, []byte(byteOrderMark))
	for at := 0; at < len(body); {
		r, size := utf8.DecodeRune(body[at:])
		if r == utf8.RuneError && size == 1 {
			return nil, malformedAfter(body[:at], "the text is not UTF-8")
		}
		at += size
	}
	return body, nil
}

// utf16Order returns nil unless the body is UTF-16. JSON starts with an ASCII
// character, so a zero byte gives the order away even without a mark.
func utf16Order(body []byte) binary.ByteOrder {
	switch {
	case len(body) < 2:
		return nil
	case body[0] == 0xFF && body[1] == 0xFE, body[0] != 0 && body[1] == 0:
		return binary.LittleEndian
	case body[0] == 0xFE && body[1] == 0xFF, body[0] == 0 && body[1] != 0:
		return binary.BigEndian
	}
	return nil
}

func fromUTF16(body []byte, order binary.ByteOrder) ([]byte, error) {
	text := make([]byte, 0, len(body)/2)
	for ; len(body) >= 2; body = body[2:] {
		r := rune(order.Uint16(body))
		if utf16.IsSurrogate(r) {
			if len(body) < 4 {
				break
			}
			if r = utf16.DecodeRune(r, rune(order.Uint16(body[2:]))); r == utf8.RuneError {
				break
			}
			body = body[2:]
		}
		text = utf8.AppendRune(text, r)
	}
	if len(body) > 0 {
		return nil, malformedAfter(bytes.TrimPrefix(text, []byte(byteOrderMark)), "the UTF-16 text is broken")
	}
	return text, nil
}

// isBlank reports whether the body holds nothing but white space.
func isBlank(body []byte) bool {
	text, err := toUTF8(body)
	return err == nil && len(bytes.Trim(text, jsonSpace)) == 0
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
