package spec

import (
	"bytes"
	"reflect"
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

const isRequired = "is required"

// required reports an absent value, and returns v.
func (v value) required() value {
	if v.absent() {
		v.fail(isRequired)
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
			if v.report.truncated() {
				break
			}
			items = append(items, readItem(v.at(v.path+"["+strconv.Itoa(len(items))+"]", raw)))
		}
		return items
	})
}

// readObjects is readList for items that are objects. It refuses the keys that fields has not asked for.
func readObjects[T any](v value, want string, fields func(*object) T) []T {
	return readList(v, "a list of objects with "+want, func(item value) (result T) {
		if o := item.object(); !item.failed() {
			result = fields(o)
			o.refuseUnknown()
		}
		return result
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

// worthKeeping is the size from which a value is kept in a memo. A smaller one costs less to read again.
const worthKeeping = 256

// memo holds what has been made of a body's values. Every process of a release
// reads the fields at the top, and must not multiply their cost.
type memo map[memoKey]any

// memoKey is a value's first byte, and the type that it was read as.
type memoKey struct {
	start *byte
	as    reflect.Type
}

// once returns what read makes of v, and calls it only the first time. The result is shared, and must not be changed.
func once[T any](v value, read func() T) T {
	if len(v.raw) < worthKeeping {
		return read()
	}
	key := memoKey{&v.raw[0], reflect.TypeFor[T]()}
	result, known := v.memo[key].(T)
	if !known {
		result = read()
		v.memo[key] = result
	}
	return result
}
