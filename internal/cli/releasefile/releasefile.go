// Package releasefile reads a release and env files as people save them, and remembers the line of each field.
//
// It knows the files' syntax only. Whether a field is right is for podsvc to say.
package releasefile

import (
	"errors"
	"fmt"

	"github.com/podsvc/podsvc/internal/app/spec"
)

// Request is the body of a request, with the place from which each of its fields has come.
type Request struct {
	fields map[string]any
	origin *origin
}

// New returns a request with no fields.
func New() *Request { return &Request{fields: map[string]any{}, origin: &origin{}} }

// Read reads a release in YAML or JSON. name is the file's, for messages.
func Read(name string, data []byte) (*Request, error) {
	return (&converter{file: name}).read(data)
}

// Merge lays a further file over the release, by the rule of spec.MergeRelease.
func (r *Request) Merge(name string, data []byte) error {
	later, err := (&converter{file: name, nullRemoves: true}).read(data)
	if err != nil {
		return err
	}
	merged, err := spec.MergeRelease(r.fields, later.fields)
	if wrong, isInvalid := errors.AsType[spec.Invalid](err); isInvalid {
		return fmt.Errorf("%s: %s %s", later.Place(wrong[0].Field), wrong[0].Field, wrong[0].Message)
	}
	r.fields = merged
	r.origin.overlay(later.origin, merged)
	return err
}

// Set replaces a field at the top. place says where the value has come from.
func (r *Request) Set(field string, value any, place string) {
	r.fields[field] = value
	if place != "" {
		r.origin.set(field, &origin{source: place})
	}
}

// SetEnv replaces one environment variable, and keeps the others. One place cannot give it two values.
func (r *Request) SetEnv(name, value, place string) error {
	if r.fields["envs"] == nil {
		r.fields["envs"] = map[string]any{}
		r.origin.set("envs", &origin{source: r.origin.source})
	}
	envs, isMap := r.fields["envs"].(map[string]any)
	if !isMap {
		return fmt.Errorf("%s: envs must map names to values", r.Place("envs"))
	}
	origins := r.origin.within["envs"]
	if earlier := origins.within[name]; earlier != nil && earlier.source == place && envs[name] != value {
		return fmt.Errorf("%s gives %s two values; keep one", place, name)
	}
	envs[name] = value
	origins.set(name, &origin{source: place})
	return nil
}

// Place returns where a field has come from or, for a missing one, the nearest field around it. It may be "".
func (r *Request) Place(path string) string { return r.origin.find(path).String() }

// MarshalJSON returns the body. Call it directly, since json.Marshal would turn each <, > and & into six bytes.
func (r *Request) MarshalJSON() ([]byte, error) { return spec.Encode(r.fields), nil }
