package releasefile

import (
	"fmt"
	"maps"
	"strings"
)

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
