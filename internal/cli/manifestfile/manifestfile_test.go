package manifestfile

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const clean = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
---
apiVersion: v1
kind: Service
metadata:
  name: web
`

const (
	webAsJSON     = `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "w\u0065b", "namespace": "shop"}}`
	serviceAsJSON = `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web", "namespace": null, "annotations": {"path": "\/"}}}`
)

func named(file string) (string, error) {
	refs, err := Read("f", []byte(file))
	var names []string
	for _, ref := range refs {
		names = append(names, fmt.Sprint(ref.APIVersion, " ", ref.Kind, " ", ref.Namespace, "/", ref.Name))
	}
	return strings.Join(names, ", "), err
}

func TestAFileReadsLikeACleanOneHoweverItIsSaved(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		return text
	}
	for name, file := range map[string]string{
		"clean":             clean,
		"as helm prints it": "---\n# Source: shop/templates/empty.yaml\n---\n\n---\n# Source: shop/templates/web.yaml\n" + clean + "\n---\n",
		"comments":          strings.NewReplacer("web\n", "web # the app\n", "---", "--- # next").Replace(clean),
		"ends of documents": strings.Replace(clean, "---", "...\n---\nnull\n---", 1) + "...\n",
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"no last line end":  strings.TrimSpace(clean),
		"byte order marks":  "\uFEFF" + strings.Replace(clean, "---", "\uFEFF---", 1),
		"UTF-16LE":          utf16(unicode.LittleEndian),
		"UTF-16BE":          utf16(unicode.BigEndian),
		"a JSON stream":     webAsJSON + "\n" + serviceAsJSON,
		"JSON in documents": webAsJSON + "\n---\n" + strings.ReplaceAll(serviceAsJSON, `\/`, "/"),
		"a List in JSON":    `{"apiVersion": "v1", "items": [` + webAsJSON + ",\n\t" + serviceAsJSON + `], "kind": "List", "metadata": {"resourceVersion": ""}}`,
		"lists in a List":   "kind: List\nitems:\n- {kind: List, items: []}\n- {kind: List, items: null}\n- {kind: List, items: [" + webAsJSON + "]}\n- {apiVersion: v1, kind: ServiceList, items: [{metadata: {name: web}}]}",
		"aliases":           "kind: List\nx: [&name {name: web}, &type {apiVersion: v1, kind: Service}]\nitems:\n- {<<: *type, apiVersion: apps/v1, kind: Deployment, metadata: {<<: [{namespace: shop}, *name]}}\n- {<<: *type, metadata: *name}",
		"a repeated key":    strings.Replace(clean, "  name: web", "  name: old\n  name: web", 1),
		"YAML in a value":   clean + "data: |\n  ---\n  kind: Pod\n",
	} {
		if got, err := named(file); got != "apps/v1 Deployment shop/web, v1 Service /web" || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestAKindMayEndInListAndANameMayLookLikeANumber(t *testing.T) {
	for file, want := range map[string]string{
		"{apiVersion: example.com/v1, kind: AllowList, metadata: {name: office}}": "example.com/v1 AllowList /office",
		"{apiVersion: v1, kind: Pod, metadata: {name: 007, namespace: 1e3}}":      "v1 Pod 1e3/007",
		"# Nothing is enabled.\n---\n":                                            "",
	} {
		if got, err := named(file); got != want || err != nil {
			t.Errorf("%s: got %q, %v", file, got, err)
		}
	}
}

func TestEachObjectKnowsItsLine(t *testing.T) {
	for file, want := range map[string]string{clean: "f:7", "# a\r\n\r\n" + clean: "f:9", webAsJSON + "\n\n" + serviceAsJSON: "f:3"} {
		if refs, err := Read("f", []byte(file)); err != nil || refs[1].Origin != want {
			t.Errorf("%q: got %v, %v", file, refs, err)
		}
	}
}

func TestAWrongFileNamesItsLine(t *testing.T) {
	for file, want := range map[string]string{
		clean + "---\nmetadata: {name: web}":                                     "f:12: this object has no kind",
		clean + "---\nkind: Pod":                                                 "f:12: this Pod has no metadata.name",
		clean + "---\nkind: Job\nmetadata: {generateName: migrate-}":             "f:12: this Job has only a generateName",
		clean + "---\nkind: Pod\nmetadata:\n  name: {{ .Release.Name }}":         "f:14: name must be text; if this is a template",
		clean + "---\nRelease shop has been upgraded.":                           "f:12: this is no Kubernetes object",
		clean + "\tlabels: {}":                                                   "f:10: this is not valid YAML",
		clean + "  labels: *absent":                                              "f:11: this is not valid YAML",
		clean + "# caf\xe9":                                                      "f:11: this is not UTF-8",
		"kind: List\nitems:\n- " + webAsJSON + "\n- web":                         "f:4: this is no Kubernetes object",
		"kind: List\nitems:\n  web: " + webAsJSON:                                "f:1: ",
		webAsJSON + "\n" + `{"kind": "Pod",` + "\n" + `"metadata": {"name": 7}}`: "f:3: name must be text",
	} {
		if got, err := named(file); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %q, %v", strings.TrimPrefix(file, clean), got, err)
		}
	}
}

func TestOnlyAJobWithATimeToLiveExpires(t *testing.T) {
	for spec, want := range map[string]bool{"{ttlSecondsAfterFinished: 0}": true, "{ttlSecondsAfterFinished: null}": false, "{}": false} {
		if refs, err := Read("f", []byte("{kind: Job, metadata: {name: a}, spec: "+spec+"}")); err != nil || refs[0].Expires != want {
			t.Errorf("%s: got %v, %v", spec, refs, err)
		}
	}
}
