package spec

import (
	"encoding/binary"
	"errors"
	"strings"
	"testing"
	"unicode/utf16"
)

func inUTF16(s string, order binary.AppendByteOrder) (body []byte) {
	for _, unit := range utf16.Encode([]rune(s)) {
		body = order.AppendUint16(body, unit)
	}
	return body
}

func TestEncodings(t *testing.T) {
	const members = `"envs": {"A": "wörld 😀 \ufffd"}`
	text := "\r\n" + string(request(members)) + "\r\n"
	for name, body := range map[string][]byte{
		"UTF-8 with a mark":    []byte("\uFEFF" + text),
		"UTF-16LE with a mark": inUTF16("\uFEFF"+text, binary.LittleEndian),
		"UTF-16BE with a mark": inUTF16("\uFEFF"+text, binary.BigEndian),
		"UTF-8 with U+FFFD":    []byte(strings.Replace(text, `\ufffd`, "\uFFFD", 1)),
	} {
		t.Run(name, func(t *testing.T) { wantEqual(t, deployed(t, members), must(AllowAll.ReadDeploy("shop", body))) })
	}
}

func TestMalformed(t *testing.T) {
	for body, says := range map[string]string{
		"":                             "line 1, column 1: it is empty",
		`{"image": `:                   "line 1, column 11: it ends too early",
		"{} {}":                        "line 1, column 4: more follows",
		"{\n \"é\": 1,\n}":             "line 3, column 1: no comma",
		"{\n \"é\": x}":                "line 2, column 7: unexpected",
		"{'a': 1}":                     "line 1, column 2: strings take double quotes",
		"{// note\n}":                  "no comments",
		"{\"a\": \"b\nc\"}":            "must be escaped",
		"{\"a\": \"\xe9\"}":            "line 1, column 8: the text is not UTF-8",
		"\xff\xfe{\x00}":               "line 1, column 2: the text is not",
		"{\x00}\x00":                   "line 1, column 2: the text is not UTF-8, nor UTF-16 with a byte order mark",
		"\x00{\x00}":                   "line 1, column 1: the text is not",
		"\xef\xbb\xbf\"\xe9\"":         "line 1, column 2: the text is not",
		"\xff\xfe\"\x00\x00\xd8\"\x00": "line 1, column 2: the text is not",
		strings.Repeat("[", 100000):    "too deep",
	} {
		_, err := AllowAll.ReadDeploy("shop", []byte(body))
		if m, ok := errors.AsType[Malformed](err); !ok || !strings.Contains(m.Message, says) {
			t.Errorf("%.20q: got %v, want Malformed with %q", body, err, says)
		}
	}
}

func TestJSONThatIsNoRequest(t *testing.T) {
	for _, body := range []string{`null`, `[]`, `"{}"`, `3`} {
		_, err := AllowAll.ReadDeploy("shop", []byte(body))
		wantFields(t, err, "body")
	}
	_, err := ReadRestart("shop", []byte(`{"app_type": "web", "app\u005ftype": "cmd"}`))
	wantFields(t, err, "app_type")

	_, err = ReadRestart("shop", []byte(`{"app_type": `+strings.Repeat("[", 9000)+strings.Repeat("]", 9000)+`}`))
	wantFields(t, err, "app_type")
}
