package replay

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
)

// call is a request to the API server, with its path taken apart.
type call struct {
	*http.Request
	resource, name, subresource string
}

func callOf(request *http.Request) call {
	parts := strings.Split(request.URL.Path, "/")
	parts = parts[slices.IndexFunc(parts, func(part string) bool { return part == "v1" || part == "v2" })+1:]
	if len(parts) > 2 && parts[0] == "namespaces" {
		parts = parts[2:]
	}
	parts = append(parts, "", "")
	return call{request, parts[0], parts[1], parts[2]}
}

func (c call) query(name string) string { return c.URL.Query().Get(name) }

// container returns the key of a log request in Timeline.LogTails.
func (c call) container() string { return c.name + "/" + c.query("container") }

// write describes a call that changes an object. It leaves the body to be read again.
func (c call) write() (*Write, error) {
	body, err := io.ReadAll(c.Body)
	if err != nil {
		return nil, err
	}
	c.Body = io.NopCloser(bytes.NewReader(body))
	if c.Method != http.MethodPatch {
		if body, err = toJSON(body); err != nil {
			return nil, err
		}
	}
	var sent map[string]any
	if err := json.Unmarshal(body, &sent); err != nil {
		return nil, err
	}
	// These depend on the moment of the write.
	for _, path := range [][]string{
		{"status"}, {"metadata", "resourceVersion"}, {"metadata", "managedFields"}, {"metadata", "generation"},
		{"metadata", "annotations", "deployment.kubernetes.io/revision"}, {"metadata", "annotations", "podsvc.io/retry"},
		{"data", "history"},
	} {
		unstructured.RemoveNestedField(sent, path...)
	}
	write := &Write{Method: c.Method, Resource: c.resource, Name: c.name, DryRun: c.query("dryRun") != ""}
	if write.Name == "" {
		write.Name, _, _ = unstructured.NestedString(sent, "metadata", "name")
	}
	write.Sent, err = json.Marshal(sent)
	return write, err
}

// String names a write, as in "PUT deployments/shop-web".
func (w *Write) String() string {
	text := w.Method + " " + w.Resource + "/" + w.Name
	if w.DryRun {
		text += " (dry run)"
	}
	return text
}

func (w *Write) key() objectKey { return objectKey{w.Resource, w.Name} }

func (w *Write) sameAs(other *Write) bool {
	return w.String() == other.String() && bytes.Equal(w.Sent, other.Sent)
}

// toJSON converts an object from any encoding that the API server knows.
func toJSON(body []byte) ([]byte, error) {
	decoded, kind, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	if err != nil {
		return nil, err
	}
	decoded.GetObjectKind().SetGroupVersionKind(*kind)
	return json.Marshal(decoded)
}
