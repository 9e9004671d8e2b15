// Package yamlfile reads text, YAML and JSON as people save them. Its errors name the file and the line.
package yamlfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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

// Parse returns a file's one document, or nil if it has none. JSON is read apart, since YAML lacks some of its escapes.
func Parse(name string, data []byte) (*yaml.Node, error) {
	text, err := Text(name, data)
	if err != nil {
		return nil, err
	}
	if json.Valid([]byte(text)) {
		parser := jsonParser{text: text, decoder: json.NewDecoder(strings.NewReader(text)), line: 1}
		parser.decoder.UseNumber()
		return parser.value(), nil
	}
	if tagDirective.MatchString(text) {
		return nil, fmt.Errorf("%s has a %%TAG directive; podsvc reads no YAML tags, so leave it out", name)
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(name, text, err)
		case document.Content[0].Tag == "!!null":
		case root != nil:
			return nil, fmt.Errorf("%s:%d: a second document begins here; a file holds only one", name, document.Line)
		default:
			root = document.Content[0]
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
