package spec

import (
	"bytes"
	"encoding/json"
	"iter"
	"maps"
	"slices"
)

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
