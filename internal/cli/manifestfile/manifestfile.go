// Package manifestfile finds the objects that a file of Kubernetes manifests names. Of each it reads only the kind, the name, and whether it expires.
package manifestfile

import (
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/podsvc/podsvc/internal/check"
	"github.com/podsvc/podsvc/internal/yamlfile"
)

// Read returns the objects of all documents, and of the lists among them. name is the file's, for messages.
func Read(name string, data []byte) ([]check.Ref, error) {
	r := reader{file: name}
	for document, err := range yamlfile.Documents(name, data) {
		if err == nil {
			r.read, r.found = map[*yaml.Node]bool{}, map[lookup]*yaml.Node{}
			err = r.add(document.Content[0], check.Ref{})
		}
		if err != nil {
			return nil, err
		}
	}
	return r.refs, nil
}

type reader struct {
	file string
	refs []check.Ref
	// read and found keep aliases from multiplying the work for one document.
	read  map[*yaml.Node]bool
	found map[lookup]*yaml.Node
}

type lookup struct {
	in  *yaml.Node
	key string
}

// add takes in an object or a list. The items of a list such as a PodList have its type, unless they state their own.
func (r *reader) add(node *yaml.Node, ref check.Ref) error {
	if node = resolve(node); r.read[node] {
		return nil
	}
	r.read[node], ref.Origin = true, fmt.Sprintf("%s:%d", r.file, node.Line)
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("%s: this is no Kubernetes object, which has a kind and a metadata.name", ref.Origin)
	}
	metadata := r.field(node, "metadata")
	for _, each := range []struct {
		in     *yaml.Node
		key    string
		target *string
	}{{node, "apiVersion", &ref.APIVersion}, {node, "kind", &ref.Kind}, {metadata, "namespace", &ref.Namespace}, {metadata, "name", &ref.Name}} {
		if err := r.readText(each.in, each.key, each.target); err != nil {
			return err
		}
	}

	itemKind, isList := strings.CutSuffix(ref.Kind, "List")
	switch items := r.field(node, "items"); {
	case ref.Kind == "":
		return fmt.Errorf("%s: this object has no kind", ref.Origin)
	case isList && items != nil && items.Kind == yaml.SequenceNode:
		return r.addItems(items, check.Ref{APIVersion: ref.APIVersion, Kind: itemKind})
	case isList && ref.Name == "" && (items == nil || isNull(items)):
		return nil
	case ref.Name == "" && r.field(metadata, "generateName") != nil:
		return fmt.Errorf("%s: this %s has only a generateName; pipe in what \"kubectl create -o yaml\" prints, which has its name", ref.Origin, ref.Kind)
	case ref.Name == "":
		return fmt.Errorf("%s: this %s has no metadata.name", ref.Origin, ref.Kind)
	}
	if ref.Kind == "Job" {
		ttl := r.field(r.field(node, "spec"), "ttlSecondsAfterFinished")
		ref.Expires = ttl != nil && !isNull(ttl)
	}
	r.refs = append(r.refs, ref)
	return nil
}

func (r *reader) addItems(items *yaml.Node, ref check.Ref) error {
	if r.read[items] {
		return nil
	}
	if r.read[items] = true; ref.Kind == "" {
		ref.APIVersion = ""
	}
	for _, item := range items.Content {
		if err := r.add(item, ref); err != nil {
			return err
		}
	}
	return nil
}

// readText leaves target as it is if the field is missing or null.
func (r *reader) readText(in *yaml.Node, key string, target *string) error {
	switch value := r.field(in, key); {
	case value == nil || isNull(value):
		return nil
	case value.Kind == yaml.ScalarNode && value.Tag != yamlfile.JSONTag:
		*target = value.Value
		return nil
	case value.Kind == yaml.ScalarNode && json.Unmarshal([]byte(value.Value), target) == nil:
		return nil
	default:
		return fmt.Errorf("%s:%d: %s must be text; if this is a template, pipe in what helm makes of it", r.file, value.Line, key)
	}
}

// field returns a key's value, or nil. As for kubectl, the last of a repeated key counts, and one that is merged in counts least.
func (r *reader) field(in *yaml.Node, key string) (value *yaml.Node) {
	if in == nil {
		return nil
	}
	if value, isKnown := r.found[lookup{in, key}]; isKnown {
		return value
	}
	r.found[lookup{in, key}] = nil // A mapping may merge itself.
	var merged *yaml.Node
	for i := 0; in.Kind == yaml.MappingNode && i < len(in.Content); i += 2 {
		if name := in.Content[i]; name.Value == key {
			value = resolve(in.Content[i+1])
		} else if name.Tag == "!!merge" {
			merged = resolve(in.Content[i+1])
		}
	}
	for i := 0; in.Kind == yaml.SequenceNode && i < len(in.Content) && value == nil; i++ {
		value = r.field(resolve(in.Content[i]), key)
	}
	if value == nil {
		value = r.field(merged, key)
	}
	r.found[lookup{in, key}] = value
	return value
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool {
	return node.Tag == "!!null" || node.Tag == yamlfile.JSONTag && node.Value == "null"
}
