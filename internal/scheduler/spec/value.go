package spec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// value is one JSON value in a body whose syntax has been checked. It is parsed only
// when asked, so the work is bounded by the request's schema and not by the
// body's nesting. A reader that fails reports the path and returns its default.
type value struct {
	report *report
	path   string
	// raw is the JSON text, with no space around it; empty for a missing key.
	raw []byte
}

func (v value) fail(format string, args ...any) { v.report.add(v.path, format, args...) }

func (v value) failed() bool { return v.report.has(v.path) }

func (v value) startsWith(chars string) bool {
	return len(v.raw) > 0 && strings.IndexByte(chars, v.raw[0]) >= 0
}

func (v value) isNull() bool   { return len(v.raw) == 0 || v.startsWith("n") }
func (v value) isString() bool { return v.startsWith(`"`) }
func (v value) isBool() bool   { return v.startsWith("tf") }
func (v value) isList() bool   { return v.startsWith("[") }
func (v value) isObject() bool { return v.startsWith("{") }

// absent reports whether the value is missing, null or a blank string.
func (v value) absent() bool { return v.isNull() || v.isString() && v.blankInside() }

// empty reports whether the value is absent, [] or {}. Some encoders cannot
// tell an empty map from an empty list, so either stands for both.
func (v value) empty() bool { return v.absent() || v.startsWith("[{") && v.blankInside() }

// blankInside reports whether only space lies between the quotes or brackets.
func (v value) blankInside() bool { return len(bytes.TrimSpace(v.raw[1:len(v.raw)-1])) == 0 }

// kind names the JSON type for a message.
func (v value) kind() string {
	switch {
	case v.isNull():
		return "null"
	case v.isString():
		return "a string"
	case v.isBool():
		return "a boolean"
	case v.isList():
		return "a list"
	case v.isObject():
		return "an object"
	}
	return "a number"
}

// required reports an absent value, and returns v.
func (v value) required() value {
	if v.absent() {
		v.fail("is required")
	}
	return v
}

// list returns the items of a list; want describes it for the error.
func (v value) list(want string) []value {
	if v.empty() {
		return nil
	}
	var raws []json.RawMessage
	if !v.isList() || json.Unmarshal(v.raw, &raws) != nil {
		v.fail("must be %s, not %s", want, v.kind())
		return nil
	}
	items := make([]value, len(raws))
	for i, raw := range raws {
		items[i] = value{v.report, fmt.Sprintf("%s[%d]", v.path, i), raw}
	}
	return items
}

// forAppType resolves a field that is one value, or a map of values by app type.
// The entries of other types are not read: a fault in one must not stop this type.
func (v value) forAppType(appType string) value {
	if v.empty() {
		return value{report: v.report, path: v.path}
	}
	if !v.isObject() {
		return v
	}
	o := v.object()
	for key, entry := range o.entries() {
		if key != appType && strings.EqualFold(strings.TrimSpace(key), appType) {
			entry.fail("differs from app_type only in case or spacing; write it the same way")
		}
	}
	return o.get(appType)
}
