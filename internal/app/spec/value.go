package spec

import (
	"bytes"
	"strconv"
	"strings"
)

// value is one JSON value in a body whose syntax has been checked. It is parsed only
// when asked, so the work is bounded by the request's schema and not by the
// body's nesting. A reader that fails reports the path and returns its default.
type value struct {
	report *report
	memo   memo
	path   string
	// raw is the JSON text, with no space around it; empty for a missing key.
	raw []byte
}

// at returns another value of the same body.
func (v value) at(path string, raw []byte) value { return value{v.report, v.memo, path, raw} }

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

// readList reads the items of a list, until there are too many errors to report; want describes it for the error.
func readList[T any](v value, want string, readItem func(item value) T) []T {
	if v.empty() {
		return nil
	}
	if !v.isList() {
		v.fail("must be %s, not %s", want, v.kind())
		return nil
	}
	return once(v, func() (items []T) {
		for _, raw := range contents(v.raw) {
			if v.report.truncated {
				break
			}
			items = append(items, readItem(v.at(v.path+"["+strconv.Itoa(len(items))+"]", raw)))
		}
		return items
	})
}

// forAppType resolves a field that is one value, or a map of values by app type.
// The entries of other types are not read: a fault in one must not stop this type.
func (v value) forAppType(appType string) value {
	if v.empty() {
		return v.at(v.path, nil)
	}
	if !v.isObject() {
		return v
	}
	o := v.object()
	for _, key := range o.keys {
		if key != appType && strings.EqualFold(strings.TrimSpace(key), appType) && !o.member(key).isNull() {
			o.member(key).fail("differs from app_type only in case or spacing; write it the same way")
		}
	}
	return o.get(appType)
}
