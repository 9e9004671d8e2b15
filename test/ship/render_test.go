//go:build ship

package ship

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/podsvc/podsvc/test/rig"
)

// manifests are the objects that the chart renders.
type manifests []unstructured.Unstructured

// template runs helm template, with values as the text of a values file.
func template(t *testing.T, name, namespace, values string) (string, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "values.yaml")
	if err := os.WriteFile(file, []byte(values), 0o600); err != nil {
		t.Fatal(err)
	}
	return helm(t, os.DevNull, "template", name, chart, "--namespace", namespace, "--values", file)
}

// render fails the test if an object of a built-in kind has an unknown field, or one of the wrong type.
func render(t *testing.T, name, namespace, values string) manifests {
	t.Helper()
	strict := serializer.NewCodecFactory(scheme.Scheme, serializer.EnableStrict).UniversalDeserializer()
	documents := yaml.NewYAMLToJSONDecoder(strings.NewReader(rig.Must(template(t, name, namespace, values))(t)))
	var all manifests
	for {
		var object map[string]any
		if err := documents.Decode(&object); errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		if object == nil {
			continue
		}
		if _, _, err := strict.Decode(rig.Must(json.Marshal(object))(t), nil, nil); err != nil && !runtime.IsNotRegisteredError(err) {
			t.Errorf("%s: %v", object["kind"], err)
		}
		all = append(all, unstructured.Unstructured{Object: object})
	}
}

// of returns the objects of a kind, as a line of JSON each.
func (m manifests) of(t *testing.T, kind string) string {
	t.Helper()
	var lines strings.Builder
	for _, object := range m {
		if object.GetKind() == kind {
			lines.WriteString(string(rig.Must(json.Marshal(object.Object))(t)) + "\n")
		}
	}
	return lines.String()
}
