package canarymetrics

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/podsvc/podsvc/internal/phrase"
	"github.com/podsvc/podsvc/internal/yamlfile"
)

// maxMistakes is as many as are worth reading. The wrong file altogether could have thousands.
const maxMistakes = 10

// document collects the mistakes in a file, so that one start names them all.
type document struct {
	name     string
	mistakes []error
}

func (d *document) root(node *yaml.Node) value { return value{file: d, node: node, line: node.Line} }

func (d *document) err() error { return errors.Join(d.mistakes...) }

// value is one place in a file. Its methods note a mistake, and then return nothing, as they do for an absent value.
type value struct {
	file *document
	// node is nil if the value is absent.
	node *yaml.Node
	// path is as in metrics[0].max, and "" for the whole file.
	path string
	line int
}

func (v value) absent() bool { return v.node == nil }

func (v value) isMap() bool { return !v.absent() && v.node.Kind == yaml.MappingNode }

func (v value) fail(format string, args ...any) {
	if len(v.file.mistakes) < maxMistakes {
		mistake := fmt.Errorf("%s:%d: %s %s", v.file.name, v.line, cmp.Or(v.path, "the file"), fmt.Sprintf(format, args...))
		v.file.mistakes = append(v.file.mistakes, mistake)
	}
}

// text returns a scalar, which must not be blank, without the space around it.
func (v value) text() string {
	if v.absent() {
		return ""
	}
	text := v.node.Value
	if v.node.Tag == yamlfile.JSONTag && strings.HasPrefix(text, `"`) {
		_ = json.Unmarshal([]byte(v.node.Value), &text) // The file is valid JSON.
	}
	switch text = strings.TrimSpace(text); {
	case v.node.Kind != yaml.ScalarNode, v.node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(v.node.Tag, "!!"):
		v.fail("must be one value; put text that starts with {, [ or ! in quotes")
		return ""
	case text == "":
		v.fail("is empty")
	}
	return text
}

func (v value) number() *float64 {
	text := v.text()
	if text == "" {
		return nil
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		v.fail("must be a number with no unit, such as 0.05, and not %q", phrase.Clip(text, 40))
		return nil
	}
	return &number
}

func (v value) list() (items []value) {
	if v.absent() {
		return nil
	}
	if v.node.Kind != yaml.SequenceNode || len(v.node.Content) == 0 {
		v.fail("must be a list of at least one item")
		return nil
	}
	for i, item := range v.node.Content {
		items = append(items, value{file: v.file, node: cmp.Or(item.Alias, item), path: fmt.Sprintf("%s[%d]", v.path, i), line: item.Line})
	}
	return items
}

// object is a map whose keys have been checked.
type object struct {
	value
	fields map[string]value
}

func (v value) object(known ...string) object {
	o := object{value: v, fields: map[string]value{}}
	if !v.isMap() {
		v.fail("must be a map with the keys %s", strings.Join(known, ", "))
		return o
	}
	for pair := range slices.Chunk(v.node.Content, 2) {
		// With no space after its colon, a key has its value in it, which may be a password.
		key, _, _ := strings.Cut(pair[0].Value, ":")
		field := o.optional(phrase.Clip(key, 40))
		field.node, field.line = cmp.Or(pair[1].Alias, pair[1]), pair[0].Line
		switch first, repeated := o.fields[key]; {
		case key != pair[0].Value:
			field.fail("needs a space after its colon")
		case !slices.Contains(known, key):
			field.fail("is not a known key%s", cmp.Or(phrase.Suggestion(key, known), "; those are "+strings.Join(known, ", ")))
		case repeated:
			field.fail("is given twice, first on line %d; keep one", first.line)
		case isNull(field.node):
			field.node = nil
		}
		o.fields[key] = field
	}
	return o
}

// isNull is true only for a null that is written out. A key with nothing after it is more likely a slip.
func isNull(node *yaml.Node) bool {
	return node.Tag == "!!null" && node.Value != "" || node.Tag == yamlfile.JSONTag && node.Value == "null"
}

func (o object) optional(key string) value {
	if field, given := o.fields[key]; given {
		return field
	}
	return value{file: o.file, path: strings.TrimPrefix(o.path+"."+key, "."), line: o.line}
}

func (o object) required(key string) value {
	field := o.optional(key)
	if field.absent() && o.isMap() {
		field.fail("is required")
	}
	return field
}
