package spec

import (
	"encoding/json"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// decimalPattern allows two digits of exponent. With maxDecimal, that bounds
// the size of every number that is computed with.
const (
	decimalPattern = `[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?`
	maxDecimal     = 64
)

var decimalSyntax = regexp.MustCompile(`^` + decimalPattern + `$`)

// text returns a string exactly as sent, and a number or boolean as it was written.
func (v value) text() string {
	switch {
	case v.isNull():
		return ""
	case v.isList(), v.isObject():
		v.fail("must be a string, not %s", v.kind())
		return ""
	case !v.isString():
		return string(v.raw)
	}
	var s string
	if json.Unmarshal(v.raw, &s) != nil || hasLoneSurrogate(v.raw) {
		v.fail(`holds a \u escape that is half of a surrogate pair, and so no character`)
		return ""
	}
	return s
}

// hasLoneSurrogate finds, in a valid JSON string, the escapes that
// encoding/json would silently turn into U+FFFD.
func hasLoneSurrogate(raw []byte) bool {
	const width = len(`\u0000`)
	escapeAt := func(i int) rune {
		if i+width > len(raw) || raw[i] != '\\' || raw[i+1] != 'u' {
			return 0
		}
		code, _ := strconv.ParseInt(string(raw[i+2:i+width]), 16, 32) // the syntax is checked
		return rune(code)
	}
	for i := 0; i < len(raw); i++ {
		if r := escapeAt(i); utf16.IsSurrogate(r) {
			if utf16.DecodeRune(r, escapeAt(i+width)) == utf8.RuneError {
				return true
			}
			i += 2*width - 1
		} else if raw[i] == '\\' {
			i++
		}
	}
	return false
}

// trimmedText returns a name or the like, without the space around it.
func (v value) trimmedText() string {
	if v.isBool() {
		v.fail("must be a string, not %s", v.kind())
		return ""
	}
	return strings.TrimSpace(v.text())
}

// scalarText returns a scalar's trimmed text, or "" for a list or an object.
func (v value) scalarText() string {
	if v.isList() || v.isObject() {
		return ""
	}
	return strings.TrimSpace(v.text())
}

// boolean reads true and false, also as 1 and 0 and as the usual words in any case.
func (v value) boolean(fallback bool) bool {
	if v.absent() {
		return fallback
	}
	switch strings.ToLower(v.scalarText()) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	}
	v.fail("must be true or false")
	return fallback
}

// integer reads a whole number from low to high, written as 3, 3.0 or "3".
func (v value) integer(low, high, fallback int32) int32 {
	if n := v.optionalInteger(low, high); n != nil {
		return *n
	}
	return fallback
}

// optionalInteger is integer with nil for its default.
func (v value) optionalInteger(low, high int32) *int32 {
	if v.absent() {
		return nil
	}
	n, ok := parseInteger(v.scalarText(), low, high)
	if !ok {
		v.fail("must be a whole number from %d to %d", low, high)
		return nil
	}
	return &n
}

func parseInteger(s string, low, high int32) (int32, bool) {
	number, ok := parseDecimal(s)
	if !ok || !number.IsInt() || !number.Num().IsInt64() {
		return 0, false
	}
	n := number.Num().Int64()
	if n < int64(low) || n > int64(high) {
		return 0, false
	}
	return int32(n), true //nolint:gosec // n lies between two int32s
}

func parseDecimal(s string) (*big.Rat, bool) {
	if len(s) > maxDecimal || !decimalSyntax.MatchString(s) {
		return nil, false
	}
	return new(big.Rat).SetString(s)
}

// oneOf reads one of the choices, in any case. It returns "" for an absent value.
func oneOf[T ~string](v value, choices ...T) T {
	if v.absent() {
		return ""
	}
	s := v.scalarText()
	if i := slices.IndexFunc(choices, func(c T) bool { return strings.EqualFold(string(c), s) }); i >= 0 {
		return choices[i]
	}
	v.fail("must be one of %q", choices)
	return ""
}
