package spec

import (
	"bytes"
	"strings"
	"unicode"
)

const (
	maxMetaEntries = 16
	maxMetaKey     = 63
	maxMetaValue   = 256
)

// MetaOf returns the notes in the body of a request that has been read without an error, or nil.
func MetaOf(body []byte) map[string]string {
	text, _ := toUTF8(body)
	root := value{report: &report{}, memo: memo{}, raw: bytes.Trim(text, jsonSpace)}
	return readMeta(root.object().member("meta"))
}

func readMeta(v value) map[string]string {
	o := v.object()
	if len(o.keys) > maxMetaEntries {
		v.fail("may have at most %d entries", maxMetaEntries)
		return nil
	}
	return readMap(o, func(key string, entry value) string {
		text := entry.text()
		switch {
		case key == "" || len(key) > maxMetaKey || strings.ContainsFunc(key, unicode.IsControl):
			entry.fail("must have a key of 1 to %d bytes, with no control characters", maxMetaKey)
		case len(text) > maxMetaValue:
			entry.fail("must be at most %d bytes", maxMetaValue)
		}
		return text
	})
}
