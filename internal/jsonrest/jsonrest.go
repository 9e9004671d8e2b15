// Package jsonrest keeps the fields of a JSON document that a Go type does not know, so
// that an older podsvc can rewrite what a newer one has stored and lose none of it.
package jsonrest

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
)

// Rest is what was unknown in a JSON value. A nil Rest stands for nothing.
type Rest struct {
	// whole is set if nothing of the value was known.
	whole json.RawMessage
	// within has the rests of an object's fields, or of an array's items by their index.
	within map[string]*Rest
}

// UnmarshalStrictly is json.Unmarshal, except that an unknown field is an error.
func UnmarshalStrictly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if len(bytes.Trim(data[decoder.InputOffset():], " \t\r\n")) > 0 {
		return errors.New("the JSON value is followed by more text")
	}
	return nil
}

// Unmarshal is json.Unmarshal, and returns the fields, at any depth, for which into has no place.
func Unmarshal(data []byte, into any) (*Rest, error) {
	if UnmarshalStrictly(data, into) == nil {
		return nil, nil
	}
	if err := json.Unmarshal(data, into); err != nil {
		return nil, err
	}
	known, err := Marshal(into, nil)
	if err != nil {
		return nil, err
	}
	return restOf(data, known), nil
}

// Marshal encodes value with the unknown fields put back, except those inside a part that
// value no longer has. Unlike json.Marshal, it does not turn each <, > and & into six bytes.
func Marshal(value any, rest *Rest) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return rest.addTo(bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))), nil
}

// restOf returns what original has and known, which may be nil, lacks.
func restOf(original, known json.RawMessage) *Rest {
	if bytes.Equal(original, known) {
		return nil
	}
	rest, knownParts := &Rest{within: map[string]*Rest{}}, partsOf(known)
	if known == nil {
		rest.whole = original
	}
	for key, part := range partsOf(original) {
		if inner := restOf(part, knownParts[key]); inner != nil {
			rest.within[key] = inner
		}
	}
	if rest.whole == nil && len(rest.within) == 0 {
		return nil
	}
	return rest
}

// partsOf returns an object's fields or an array's items, and nil for any other value.
func partsOf(value json.RawMessage) (parts map[string]json.RawMessage) {
	var items []json.RawMessage
	if json.Unmarshal(value, &parts) == nil || json.Unmarshal(value, &items) != nil {
		return parts
	}
	parts = make(map[string]json.RawMessage, len(items))
	for i, item := range items {
		parts[strconv.Itoa(i)] = item
	}
	return parts
}

// addTo returns value, which may be nil, with the rest in it.
func (r *Rest) addTo(value json.RawMessage) json.RawMessage {
	var (
		fields map[string]json.RawMessage
		items  []json.RawMessage
		merged any
	)
	switch {
	case r == nil:
		return value
	case value == nil:
		return r.whole
	case json.Unmarshal(value, &fields) == nil && fields != nil:
		for key, inner := range r.within {
			if field := inner.addTo(fields[key]); field != nil {
				fields[key] = field
			}
		}
		merged = fields
	case json.Unmarshal(value, &items) == nil && items != nil:
		for i, item := range items {
			items[i] = r.within[strconv.Itoa(i)].addTo(item)
		}
		merged = items
	default:
		return value
	}
	encoded, _ := Marshal(merged, nil) // It is made of JSON that has been decoded once.
	return encoded
}
