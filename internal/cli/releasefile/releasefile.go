// Package releasefile reads a release and env files as people save them, and remembers the line of each field.
//
// It knows the files' syntax only. Whether a field is right is for podsvc to say.
package releasefile

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Request is the body of a request, with the place from which each of its fields has come.
type Request struct {
	fields map[string]any
	// places holds a file and line, or a flag, by a path such as processes.web.args[0].
	places map[string]string
}

// New returns a request with no fields.
func New() *Request { return &Request{fields: map[string]any{}, places: map[string]string{}} }

// Read reads a release in YAML or JSON. name is the file's, for messages.
func Read(name string, data []byte) (*Request, error) {
	text, err := textOf(name, data)
	if err != nil {
		return nil, err
	}
	root, err := parse(name, text)
	if err != nil {
		return nil, err
	}
	r := New()
	r.places[""] = name
	r.fields, err = (&converter{file: name, places: r.places}).release(root)
	return r, err
}

// Set replaces a field at the top. place says where the value has come from.
func (r *Request) Set(field string, value any, place string) {
	r.fields[field], r.places[field] = value, place
}

// SetEnv replaces one environment variable, and keeps the others.
func (r *Request) SetEnv(name, value, place string) error {
	if r.fields["envs"] == nil {
		r.fields["envs"] = map[string]any{}
	}
	envs, isMap := r.fields["envs"].(map[string]any)
	if !isMap {
		return fmt.Errorf("%s: envs must map names to values", r.Place("envs"))
	}
	envs[name], r.places["envs."+name] = value, place
	return nil
}

// Place returns where a field has come from or, for a missing one, the nearest field around it. It may be "".
func (r *Request) Place(path string) string {
	for r.places[path] == "" && path != "" {
		path = path[:max(strings.LastIndexAny(path, ".["), 0)]
	}
	return r.places[path]
}

// MarshalJSON returns the body.
func (r *Request) MarshalJSON() ([]byte, error) { return json.Marshal(r.fields) }

func place(file string, line int) string { return fmt.Sprintf("%s:%d", file, line) }
