// Package releasefile reads a release and env files as people save them, and remembers the line of each field.
//
// It knows the files' syntax only. Whether a field is right is for podsvc to say.
package releasefile

import (
	"fmt"
	"maps"
	"strings"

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
	return r.overlay(later)
}

func (r *Request) overlay(later *Request) error {
	merged, err := spec.MergeRelease(r.fields, later.fields)
	if err != nil {
		return later.placed(err)
	}
	r.fields = merged
	r.origin.overlay(later.origin, merged)
	return nil
}

// Set replaces a field at the top. place says where the value has come from.
func (r *Request) Set(field string, value any, place string) {
	r.fields[field] = value
	if place != "" {
		r.origin.set(field, &origin{source: place})
	}
}

// SetIn replaces one value in the map of a field at the top, such as envs, and keeps the others. One place cannot give it two values.
func (r *Request) SetIn(field, name, value, place string) error {
	if r.fields[field] == nil {
		r.fields[field] = map[string]any{}
		r.origin.set(field, &origin{source: r.origin.source})
	}
	if r.fields[field] == fieldRemoval {
		return fmt.Errorf("%s: %s %s", r.Place(field), field, removedAndChanged)
	}
	values, isMap := r.fields[field].(map[string]any)
	if !isMap {
		return fmt.Errorf("%s: %s must map names to values", r.Place(field), field)
	}
	origins := r.origin.within[field]
	if earlier := origins.within[name]; earlier != nil && earlier.source == place && values[name] != value {
		return fmt.Errorf("%s gives %s two values; keep one", place, name)
	}
	values[name] = value
	origins.set(name, &origin{source: place})
	return nil
}

// Place returns where a field has come from or, for a missing one, the nearest field around it. It may be "".
func (r *Request) Place(path string) string { return r.origin.find(path).String() }

// Body returns the request as JSON.
func (r *Request) Body() []byte { return spec.Encode(r.fields) }

// origin is the place from which a value has come, and those of the values in it.
type origin struct {
	// source is a file or a flag. line is 0 for a flag, and for a file as a whole.
	source string
	line   int
	// within is by the key of a field, or by an item's index in brackets.
	within map[string]*origin
}

func (o *origin) String() string {
	if o.line == 0 {
		return o.source
	}
	return place(o.source, o.line)
}

func place(file string, line int) string { return fmt.Sprintf("%s:%d", file, line) }

func (o *origin) set(key string, inner *origin) {
	if o.within == nil {
		o.within = map[string]*origin{}
	}
	o.within[key] = inner
}

// find follows a path such as processes.web.args[0] as far as it leads. A key may have dots, so the longest is taken.
func (o *origin) find(path string) *origin {
	for end := len(path); end > 0; end = strings.LastIndexAny(path[:end], ".[") {
		if inner := o.within[path[:end]]; inner != nil {
			return inner.find(strings.TrimPrefix(path[end:], "."))
		}
	}
	return o
}

// overlay takes on the places of a later value, and forgets those of what has not survived their merge.
func (o *origin) overlay(later *origin, merged any) {
	fields, _ := merged.(map[string]any)
	maps.DeleteFunc(o.within, func(key string, _ *origin) bool {
		_, survives := fields[key]
		return !survives
	})
	o.source, o.line = later.source, later.line
	for key, inner := range later.within {
		if earlier := o.within[key]; earlier != nil {
			earlier.overlay(inner, fields[key])
		} else {
			o.set(key, inner)
		}
	}
}
