package yamlfile

import (
	"strconv"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestEachValueOfIndentedJSONKnowsItsLine(t *testing.T) {
	root, err := Parse("f", []byte("{\n \"2\": [\n  3,\n  {\n   \"5\": 5\n  }\n ],\n\n \"9\": 9\n}"))
	if err != nil {
		t.Fatal(err)
	}
	list := root.Content[1]
	for _, node := range []*yaml.Node{root.Content[0], list.Content[0], list.Content[1].Content[0], root.Content[3]} {
		if node.Value != strconv.Itoa(node.Line) {
			t.Errorf("the value on line %s is said to be on line %d", node.Value, node.Line)
		}
	}
}
