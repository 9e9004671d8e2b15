package releasefile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/yamlfile"
)

// With these bounds, aliases cannot make a small file into an endless request. They are above what fits in one.
const (
	maxValues = 150_000
	maxBytes  = 1 << 20
	maxDepth  = 50
)

// converter turns nodes into what encoding/json writes. Each scalar becomes a string, as it
// was written: podsvc reads numbers and booleans from strings, where a field takes one.
type converter struct {
	file string
	// nullRemoves is for a file that is merged into another, where null and ~ remove a variable or a label.
	nullRemoves   bool
	values, bytes int
}

type entry struct{ key, value *yaml.Node }

// path leads to a value, by keys and by indexes in brackets. It becomes text only for an error.
type path []string

func (p path) String() string { return strings.ReplaceAll(strings.Join(p, "."), ".[", "[") }

// isIn reports whether the value is directly in one of these fields, and not in a process that is called so.
func (p path) isIn(fields ...string) bool {
	return len(p) > 1 && slices.Contains(fields, p[len(p)-2]) && (len(p) != 3 || p[0] != "processes")
}

func (c *converter) read(data []byte) (*Request, error) {
	root, err := yamlfile.Parse(c.file, data)
	if err != nil {
		return nil, err
	}
	if root == nil {
		return nil, fmt.Errorf("%s is empty; a release needs an image and processes, or a base", c.file)
	}
	r := &Request{origin: &origin{source: c.file}}
	r.fields, err = c.release(root, r.origin)
	return r, err
}

func (c *converter) fail(at *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s: %s", place(c.file, at.Line), fmt.Sprintf(format, args...))
}

func (c *converter) release(root *yaml.Node, from *origin) (map[string]any, error) {
	if root.Kind != yaml.MappingNode {
		return nil, c.fail(root, "a release must be a map of fields, such as version, image and processes")
	}
	entries, err := c.entries(root, 0)
	if err != nil {
		return nil, err
	}
	aliased := map[*yaml.Node]bool{}
	walk(root, func(node *yaml.Node) { aliased[node.Alias] = true })
	// Such keys are there only to hold anchors.
	return c.object(slices.DeleteFunc(entries, func(e entry) bool {
		return strings.HasPrefix(e.key.Value, "x-") || aliased[e.value] && !isReleaseField(e.key.Value)
	}), make(path, 0, maxDepth+1), from)
}

func walk(node *yaml.Node, visit func(*yaml.Node)) {
	visit(node)
	for _, child := range node.Content {
		walk(child, visit)
	}
}

func isReleaseField(key string) bool {
	return slices.ContainsFunc(reflect.VisibleFields(reflect.TypeFor[client.Release]()), func(field reflect.StructField) bool {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		return name == key
	})
}

// resolve follows an alias, and counts the value toward the bounds.
func (c *converter) resolve(node *yaml.Node, depth int) (*yaml.Node, error) {
	resolved := cmp.Or(node.Alias, node)
	return resolved, c.count(node, 1, len(resolved.Value), depth)
}

func (c *converter) count(at *yaml.Node, values, bytes, depth int) error {
	c.values += values
	c.bytes += bytes
	if c.values > maxValues || c.bytes > maxBytes || depth > maxDepth {
		return c.fail(at, "the release is too large or too deeply nested; check for an anchor that refers to itself")
	}
	return nil
}

func (c *converter) value(node *yaml.Node, at path, from *origin) (any, error) {
	node, err := c.resolve(node, len(at))
	switch {
	case err != nil:
		return nil, err
	case node.Tag == yamlfile.JSONTag && node.Value == "null", node.Tag == "!!null" && !c.isText(node, at):
		return nil, nil
	case node.Tag == yamlfile.JSONTag:
		return json.RawMessage(node.Value), nil
	case node.Tag != "" && !strings.HasPrefix(node.Tag, "!!"), node.Tag == "!!binary":
		return nil, c.fail(node, "%s has a YAML tag, which podsvc does not read; put a value that starts with ! in quotes", at)
	case node.Kind == yaml.MappingNode:
		entries, err := c.entries(node, len(at))
		if err != nil {
			return nil, err
		}
		return c.object(entries, at, from)
	case node.Kind == yaml.SequenceNode:
		return c.list(node, at, from)
	default:
		return node.Value, nil
	}
}

// isText reports whether what YAML takes for a null, which is null, ~ or nothing at all, is meant as text.
func (c *converter) isText(null *yaml.Node, at path) bool {
	return at.isIn("command", "args") || at.isIn("envs", "labels", "annotations", "tags") && (null.Value == "" || !c.nullRemoves)
}

func (c *converter) list(node *yaml.Node, at path, from *origin) (items []any, err error) {
	items = make([]any, len(node.Content))
	for i, item := range node.Content {
		index, itemFrom := "["+strconv.Itoa(i)+"]", &origin{source: c.file, line: item.Line}
		from.set(index, itemFrom)
		if items[i], err = c.value(item, append(at, index), itemFrom); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (c *converter) object(entries []entry, at path, from *origin) (fields map[string]any, err error) {
	fields = make(map[string]any, len(entries))
	for _, e := range entries {
		field, fieldFrom := append(at, e.key.Value), &origin{source: c.file, line: e.key.Line}
		from.set(e.key.Value, fieldFrom)
		if isSwallowed(e) {
			return nil, c.fail(e.key, "%s has no value, since YAML gives # and & a meaning; put the value in quotes", field)
		}
		if fields[e.key.Value], err = c.value(e.value, field, fieldFrom); err != nil {
			return nil, err
		}
		// That is what remains when the last line under a field is commented out. A process may be bare.
		isBare := fields[e.key.Value] == nil && e.value.Value == ""
		if c.nullRemoves && isBare && !slices.Equal(at, path{"processes"}) {
			return nil, c.fail(e.key, "%s has no value; write null to remove what an earlier file or the base has there, or leave it out to keep that", field)
		}
	}
	return fields, nil
}

// isSwallowed reports whether a value such as #fff or &pass has been read as a comment or an anchor.
func isSwallowed(e entry) bool {
	comment := e.key.LineComment + e.value.LineComment
	return e.value.Tag == "!!null" && e.value.Value == "" && (e.value.Anchor != "" || len(comment) > 1 && comment[1] != ' ')
}

// entries returns a map's own entries, and those that << merges in under keys that are still free.
func (c *converter) entries(node *yaml.Node, depth int) ([]entry, error) {
	var own, merged []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, err := c.resolve(pair[0], depth)
		switch {
		case err != nil:
			return nil, err
		case key.Kind != yaml.ScalarNode:
			return nil, c.fail(key, "a key must be plain text; put a value that starts with { in quotes")
		case strings.HasPrefix(key.Value, "//"), strings.HasPrefix(key.Value, "/*"):
			return nil, c.fail(key, "JSON has no comments, and those of YAML start with #")
		case lines[key.Value] > 0:
			return nil, c.fail(pair[0], "%s is given twice, first on line %d; keep one", key.Value, lines[key.Value])
		case key.Tag == "!!merge":
			if merged, err = c.merged(pair[1], depth+1); err != nil {
				return nil, err
			}
		default:
			own = append(own, entry{key, pair[1]})
		}
		lines[key.Value] = pair[0].Line
	}
	for _, e := range merged {
		if lines[e.key.Value] == 0 {
			own, lines[e.key.Value] = append(own, e), e.key.Line
		}
	}
	return own, nil
}

func (c *converter) merged(node *yaml.Node, depth int) (all []entry, err error) {
	if node, err = c.resolve(node, depth); err != nil {
		return nil, err
	}
	switch node.Kind {
	case yaml.MappingNode:
		if all, err = c.entries(node, depth); err != nil {
			return nil, err
		}
	case yaml.SequenceNode:
		for _, item := range node.Content {
			entries, err := c.merged(item, depth+1)
			if err != nil {
				return nil, err
			}
			all = append(all, entries...)
		}
	default:
		return nil, c.fail(node, "<< takes a map or a list of maps")
	}
	return all, c.count(node, len(all), 0, depth) // Each level of << copies them again.
}
