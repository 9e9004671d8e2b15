// Package yamlfile reads text, YAML and JSON as people save them. Its errors name the file and the line.
package yamlfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// JSONTag marks a scalar whose Value is JSON, as it was written.
const JSONTag = "!podsvc/json"

var (
	yamlErrorLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	unknownAlias  = regexp.MustCompile(`unknown anchor '(.*)'`)
	// tagDirective is refused, since the YAML parser copies its text for each use.
	tagDirective = regexp.MustCompile(`(?:^|[\n\r\x{85}\x{2028}\x{2029}\x{FEFF}])%TAG[ \t]`)
)

// Parse returns a file's one document, or nil if it has none.
func Parse(name string, data []byte) (root *yaml.Node, err error) {
	for document, err := range Documents(name, data) {
		if err != nil {
			return nil, err
		}
		if root != nil {
			return nil, fmt.Errorf("%s:%d: a second document begins here; a file holds only one", name, document.Line)
		}
		root = document.Content[0]
	}
	return root, nil
}

// Documents yields those that are not empty, each with its one value as its content, and ends at an error.
// JSON, which may be several values one after the other, is read apart, since YAML lacks some of its escapes.
func Documents(name string, data []byte) iter.Seq2[*yaml.Node, error] {
	return func(yield func(*yaml.Node, error) bool) {
		switch text, err := Text(name, data); {
		case err != nil:
			yield(nil, err)
		case isJSON(text):
			jsonDocuments(text, yield)
		case tagDirective.MatchString(text):
			yield(nil, fmt.Errorf("%s has a %%TAG directive; podsvc reads no YAML tags, so leave it out", name))
		default:
			yamlDocuments(name, text, yield)
		}
	}
}

// isJSON reports whether a text is one JSON value, or several objects.
func isJSON(text string) bool {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return json.Valid([]byte(text))
	}
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		if err := decoder.Decode(&struct{}{}); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

func jsonDocuments(text string, yield func(*yaml.Node, error) bool) {
	parser := jsonParser{text: text, decoder: json.NewDecoder(strings.NewReader(text)), line: 1}
	for parser.decoder.UseNumber(); parser.decoder.More(); {
		value := parser.value()
		if !yield(&yaml.Node{Kind: yaml.DocumentNode, Line: value.Line, Content: []*yaml.Node{value}}, nil) {
			return
		}
	}
}

func yamlDocuments(name, text string, yield func(*yaml.Node, error) bool) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return
		case err != nil:
			yield(nil, syntaxError(name, text, err))
			return
		case document.Content[0].Tag != "!!null" && !yield(&document, nil):
			return
		}
	}
}

// syntaxError finds the line where the parser gives none, which it does not for the first line either.
func syntaxError(name, text string, err error) error {
	found := yamlErrorLine.FindStringSubmatch(err.Error())
	if found == nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	message, at := strings.TrimPrefix(err.Error(), found[0]), 0
	switch alias := unknownAlias.FindStringSubmatch(message); {
	case alias != nil:
		message, at = "an alias has no anchor; put a value that starts with * in quotes", strings.Index(text, "*"+alias[1])
	case strings.Contains(message, "control characters"):
		at = strings.IndexFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
	case strings.Contains(message, "expected alphabetic or numeric character"):
		message += "; put a value that starts with * or & in quotes"
	case strings.Contains(message, "cannot start any token"):
		message += "; indent with spaces, not tabs, and put a value that starts with @, % or ` in quotes"
	}
	line := cmp.Or(found[1], fmt.Sprint(1+strings.Count(text[:max(at, 0)], "\n")))
	return fmt.Errorf("%s:%s: this is not valid YAML or JSON, here or a little later: %s", name, line, message)
}

// jsonParser turns valid JSON into the nodes that YAML gives.
type jsonParser struct {
	text    string
	decoder *json.Decoder
	line    int
	// offset is where the last token ended. The decoder's own moves on past blanks when it is asked for More.
	offset int64
}

// token returns the next token, and its text as written.
func (p *jsonParser) token() (json.Token, string) {
	token, _ := p.decoder.Token() // The text is valid.
	read := p.text[p.offset:p.decoder.InputOffset()]
	p.offset = p.decoder.InputOffset()
	p.line += strings.Count(read, "\n")
	return token, strings.TrimLeft(read, " \t\r\n,:")
}

func (p *jsonParser) value() *yaml.Node {
	token, written := p.token()
	node := &yaml.Node{Line: p.line}
	switch token {
	case json.Delim('{'):
		node.Kind = yaml.MappingNode
	case json.Delim('['):
		node.Kind = yaml.SequenceNode
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: JSONTag, Value: written, Line: p.line}
	}
	for p.decoder.More() {
		if node.Kind == yaml.MappingNode {
			key, _ := p.token()
			node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: fmt.Sprint(key), Line: p.line})
		}
		node.Content = append(node.Content, p.value())
	}
	p.token()
	return node
}
