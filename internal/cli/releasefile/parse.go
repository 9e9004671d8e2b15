package releasefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// jsonTag marks a scalar whose Value is JSON, to be sent as it was written.
const jsonTag = "!podsvc/json"

var yamlErrorLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// parse returns a file's one document. JSON is read apart, since YAML lacks some of its escapes.
func parse(name, text string) (*yaml.Node, error) {
	if json.Valid([]byte(text)) {
		parser := jsonParser{text: text, decoder: json.NewDecoder(strings.NewReader(text)), line: 1}
		parser.decoder.UseNumber()
		return parser.value(), nil
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, fmt.Errorf("%s is empty; a release needs a version, an image and processes", name)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(name, err)
		case document.Content[0].Tag == "!!null":
		case root != nil:
			return nil, fmt.Errorf("%s: a second document begins here; a file holds one release", place(name, document.Line))
		default:
			root = document.Content[0]
		}
	}
}

func syntaxError(name string, err error) error {
	message := err.Error()
	if found := yamlErrorLine.FindStringSubmatch(message); found != nil {
		name, message = strings.TrimSuffix(name+":"+found[1], ":"), message[len(found[0]):]
	}
	if strings.Contains(message, "cannot start any token") {
		message += "; indent with spaces, not tabs, and put a value that starts with @, % or ` in quotes"
	}
	return fmt.Errorf("%s: this is not valid YAML or JSON, here or a little later: %s", name, message)
}

// jsonParser turns valid JSON into the nodes that YAML gives.
type jsonParser struct {
	text    string
	decoder *json.Decoder
	line    int
}

// token returns the next token, and its text as written.
func (p *jsonParser) token() (json.Token, string) {
	from := p.decoder.InputOffset()
	token, _ := p.decoder.Token() // The text is valid.
	read := p.text[from:p.decoder.InputOffset()]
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
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: jsonTag, Value: written, Line: p.line}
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
