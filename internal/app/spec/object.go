package spec

import (
	"bytes"
	"encoding/json"
	"iter"
	"maps"
	"slices"

	"github.com/podsvc/podsvc/internal/phrase"
)

// maxShownKey is the most characters of a key that an error repeats.
const maxShownKey = 100

// object is a JSON object that remembers which keys were asked for, so the code
// that reads a request is also the one list of its fields.
type object struct {
	value
	split
	// known are the keys that have been asked for, and ignored those that count as missing.
	known, ignored []string
	// parent, if set, gives the fields that this object lacks, except those that are notInherited.
	parent       *object
	notInherited []string
}

// object splits v into its members, and reports keys that repeat. The result
// has no members if v is empty or is no object.
func (v value) object() *object {
	o := &object{value: v}
	if v.isObject() {
		o.split = once(v, func() split { return splitObject(v.raw) })
	} else if !v.empty() {
		v.fail("must be an object, not %s", v.kind())
	}
	for _, key := range o.repeated[:min(len(o.repeated), maxFieldErrors+1)] {
		o.member(key).fail("is given more than once")
	}
	return o
}

// get returns a field, which may be absent, and marks its key as known.
func (o *object) get(key string) value {
	if !slices.Contains(o.known, key) {
		o.known = append(o.known, key)
	}
	own := o.member(key)
	if o.parent == nil || slices.Contains(o.notInherited, key) {
		return own
	}
	inherited := o.parent.get(key) // This makes the key a known one at the top too.
	if own.isNull() {
		return inherited
	}
	return own
}

// take returns a field, which counts as missing from then on. Its key is never suggested.
func (o *object) take(key string) value {
	field := o.member(key)
	o.ignored = append(o.ignored, key)
	return field
}

// set replaces a field, or adds one that must then be asked for.
func (o *object) set(key string, raw []byte) {
	if o.members == nil {
		o.members = map[string][]byte{}
	}
	o.members[key] = raw
}

// without returns the fields as they were sent, but for some.
func (o *object) without(keys ...string) fields {
	kept := fields{}
	for key, raw := range o.members {
		if !slices.Contains(keys, key) {
			kept[key] = raw
		}
	}
	return kept
}

// member returns a field without marking its key as known.
func (o *object) member(key string) value {
	path := shownKey(key)
	if o.path != "" {
		path = o.path + "." + path
	}
	if slices.Contains(o.ignored, key) {
		return o.at(path, nil)
	}
	return o.at(path, o.members[key])
}

// readMap reads each entry that is not null, until there are too many errors to report. It returns nil if there is none.
func readMap(o *object, readEntry func(key string, entry value) string) map[string]string {
	return once(o.value, func() map[string]string {
		entries := map[string]string{}
		for _, key := range o.keys {
			if entry := o.member(key); !entry.isNull() && !o.report.truncated() {
				entries[key] = readEntry(key, entry)
			}
		}
		if len(entries) == 0 {
			return nil
		}
		return entries
	})
}

// refuseUnknown reports the keys that get was not asked for, as far as a report has space for them.
func (o *object) refuseUnknown() {
	unknown := 0
	for _, key := range o.keys {
		if slices.Contains(o.known, key) || slices.Contains(o.ignored, key) {
			continue
		}
		if unknown++; o.report.truncated() || unknown > maxFieldErrors+1 {
			return
		}
		if field := o.member(key); !field.failed() {
			field.fail("is not a known field%s", phrase.Suggestion(shownKey(key), o.known))
		}
	}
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

// split is a JSON object, taken apart.
type split struct {
	members map[string][]byte
	// keys are those of members, and repeated those of them that are given more than once. Both are sorted.
	keys, repeated []string
}

func splitObject(raw []byte) split {
	s := split{members: map[string][]byte{}}
	for key, member := range contents(raw) {
		if _, seen := s.members[key]; seen {
			s.repeated = append(s.repeated, key)
		}
		s.members[key] = member
	}
	slices.Sort(s.repeated)
	s.keys, s.repeated = slices.Sorted(maps.Keys(s.members)), slices.Compact(s.repeated)
	return s
}

// contents yields the members of a valid JSON object, or the items of a list with no keys. Each is a slice of raw.
func contents(raw []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		decoder := json.NewDecoder(bytes.NewReader(raw))
		opening, _ := decoder.Token()
		var content json.RawMessage
		for decoder.More() {
			var key string
			if opening == json.Delim('{') {
				token, _ := decoder.Token()
				key, _ = token.(string)
			}
			err := decoder.Decode(&content)
			end := int(decoder.InputOffset())
			if err != nil || !yield(key, raw[end-len(content):end]) {
				return
			}
		}
	}
}
