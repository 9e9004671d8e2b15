package releasefile

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/podsvc/podsvc/client"
)

// With these bounds, aliases cannot make a small file into an endless request.
const (
	maxValues = 200_000
	maxBytes  = 16 << 20
	maxDepth  = 50
)

// freeText matches the paths at which even null, ~ and nothing at all are meant as text.
var freeText = regexp.MustCompile(`(^|\.)((envs|labels|annotations|tags)\..+|(command|args)\[\d+\])$`)

// converter turns nodes into what encoding/json writes. Each scalar becomes a string, as it
// was written: podsvc reads numbers and booleans from strings, where a field takes one.
type converter struct {
	file          string
	places        map[string]string
	values, bytes int
}

type entry struct{ key, value *yaml.Node }

func (c *converter) fail(at *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s: %s", place(c.file, at.Line), fmt.Sprintf(format, args...))
}

func (c *converter) release(root *yaml.Node) (map[string]any, error) {
	if root.Kind != yaml.MappingNode {
		return nil, c.fail(root, "a release must be a map of fields, such as version, image and processes")
	}
	entries, err := c.entries(root, 0)
	if err != nil {
		return nil, err
	}
	aliased := map[*yaml.Node]bool{}
	walk(root, func(node *yaml.Node) { aliased[node.Alias] = node.Alias != nil })
	// Such keys are there only to hold anchors.
	return c.object(slices.DeleteFunc(entries, func(e entry) bool {
		return strings.HasPrefix(e.key.Value, "x-") || aliased[e.value] && !isReleaseField(e.key.Value)
	}), "", 0)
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
	resolved := node
	if node.Kind == yaml.AliasNode {
		resolved = node.Alias
	}
	if c.values, c.bytes = c.values+1, c.bytes+len(resolved.Value); c.values > maxValues || c.bytes > maxBytes || depth > maxDepth {
		return nil, c.fail(node, "the release is too large or too deeply nested; check for an anchor that refers to itself")
	}
	return resolved, nil
}

func (c *converter) value(node *yaml.Node, path string, depth int) (any, error) {
	node, err := c.resolve(node, depth)
	switch {
	case err != nil:
		return nil, err
	case node.Tag == jsonTag && node.Value == "null", node.Tag == "!!null" && !freeText.MatchString(path):
		return nil, nil
	case node.Tag == jsonTag:
		return json.RawMessage(node.Value), nil
	case node.Tag != "" && !strings.HasPrefix(node.Tag, "!!"), node.Tag == "!!binary":
		return nil, c.fail(node, "%s has a YAML tag, which podsvc does not read; put a value that starts with ! in quotes", path)
	case node.Kind == yaml.MappingNode:
		entries, err := c.entries(node, depth)
		if err != nil {
			return nil, err
		}
		return c.object(entries, path+".", depth)
	case node.Kind == yaml.SequenceNode:
		return c.list(node, path, depth)
	default:
		return node.Value, nil
	}
}

func (c *converter) list(node *yaml.Node, path string, depth int) (items []any, err error) {
	items = make([]any, len(node.Content))
	for i, item := range node.Content {
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		c.places[itemPath] = place(c.file, item.Line)
		if items[i], err = c.value(item, itemPath, depth+1); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (c *converter) object(entries []entry, prefix string, depth int) (fields map[string]any, err error) {
	fields = map[string]any{}
	for _, e := range entries {
		c.places[prefix+e.key.Value] = place(c.file, e.key.Line)
		if isSwallowed(e) {
			return nil, c.fail(e.key, "%s%s has no value, since YAML gives # and & a meaning; put the value in quotes", prefix, e.key.Value)
		}
		if fields[e.key.Value], err = c.value(e.value, prefix+e.key.Value, depth+1); err != nil {
			return nil, err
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
	if node.Kind == yaml.MappingNode {
		return c.entries(node, depth)
	}
	if node.Kind != yaml.SequenceNode {
		return nil, c.fail(node, "<< takes a map or a list of maps")
	}
	for _, item := range node.Content {
		entries, err := c.merged(item, depth+1)
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
	}
	return all, nil
}
