package spec

import (
	"bytes"
	"encoding/json"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxShownKey is the most characters of a key that an error repeats.
const maxShownKey = 100

// object is a JSON object that remembers which keys were asked for, so the code
// that reads a request is also the one list of its fields.
type object struct {
	value
	members map[string][]byte
	known   []string
	// parent, if set, gives the fields that this object lacks, except those that are notInherited.
	parent       *object
	notInherited []string
}

// object splits v into its members, and reports keys that repeat. The result
// has no members if v is empty or is no object.
func (v value) object() *object {
	o := &object{value: v, members: map[string][]byte{}}
	if v.empty() {
		return o
	}
	repeated, ok := o.split()
	if !ok {
		v.fail("must be an object, not %s", v.kind())
	}
	slices.Sort(repeated)
	for _, key := range repeated {
		o.member(key).fail("is given more than once")
	}
	return o
}

func (o *object) split() (repeated []string, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(o.raw))
	if _, err := decoder.Token(); err != nil || !o.isObject() {
		return nil, false
	}
	for decoder.More() {
		token, err := decoder.Token()
		key, isKey := token.(string)
		var raw json.RawMessage
		if err != nil || !isKey || decoder.Decode(&raw) != nil {
			return nil, false
		}
		if _, seen := o.members[key]; seen {
			repeated = append(repeated, key)
		}
		o.members[key] = raw
	}
	return repeated, true
}

// get returns a field, which may be absent, and marks its key as known.
func (o *object) get(key string) value {
	o.known = append(o.known, key)
	own := o.member(key)
	if o.parent == nil || slices.Contains(o.notInherited, key) {
		return own
	}
	if inherited := o.parent.get(key); own.isNull() {
		return inherited
	}
	return own
}

// member returns a field without marking its key as known.
func (o *object) member(key string) value {
	path := shownKey(key)
	if o.path != "" {
		path = o.path + "." + path
	}
	return value{o.report, path, o.members[key]}
}

// entries yields the members that are not null, sorted by key.
func (o *object) entries() iter.Seq2[string, value] {
	return func(yield func(string, value) bool) {
		for _, key := range slices.Sorted(maps.Keys(o.members)) {
			if v := o.member(key); !v.isNull() && !yield(key, v) {
				return
			}
		}
	}
}

// refuseUnknown reports every key that get was not asked for.
func (o *object) refuseUnknown() {
	for _, key := range slices.Sorted(maps.Keys(o.members)) {
		if o.report.truncated || slices.Contains(o.known, key) {
			continue
		}
		if near := nearest(shownKey(key), o.known); near != "" {
			o.member(key).fail("is not a known field; the nearest is %q", near)
		} else {
			o.member(key).fail("is not a known field")
		}
	}
}

// nearest returns the known key that a key was most likely meant to be, or "" if none is
// really near: a slip of a letter or two away, or the same with a word more or less.
func nearest(key string, known []string) string {
	fold := strings.NewReplacer("_", "", "-", "")
	key = fold.Replace(strings.ToLower(key))
	best, least := "", math.MaxInt
	for _, candidate := range known {
		folded := fold.Replace(strings.ToLower(candidate))
		short, long := key, folded
		if len(short) > len(long) {
			short, long = long, short
		}
		edits := levenshtein.ComputeDistance(key, folded)
		cost := 20 * edits
		switch {
		case len(short) >= 3 && (strings.HasPrefix(long, short) || strings.Contains(long, short) && (short == key || 2*len(short) > len(long))):
			cost /= 5
		case edits > min(len(long)/3, 3) && (edits > 2 || !sameLetters(key, folded)):
			continue
		}
		if cost < least {
			best, least = candidate, cost
		}
	}
	return best
}

// sameLetters reports whether two words differ only in the order of their letters.
func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

// shownKey shortens a key for use in an error. It also cuts at an equals sign: if
// someone sends NAME=value as a key, the value may be a secret.
func shownKey(key string) string {
	if key == "" {
		return `""`
	}
	count := 0
	for at, r := range key {
		if count++; r == '=' || count > maxShownKey {
			return key[:at] + string(r) + "..."
		}
	}
	return key
}
