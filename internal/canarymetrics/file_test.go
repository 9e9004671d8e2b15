package canarymetrics

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const clean = `url: http://127.0.0.1:9090
metrics:
  - name: error rate
    query: errors{pod=~"$pods"} / 2
    max: 0.05
  - name: débit
    query: |
      jobs{pod=~"$pods"}
      * 2
    min: 1
    types: [worker, "7"]
`

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "metrics.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, content string) *Metrics {
	t.Helper()
	m, err := Load(write(t, content))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := []metric{
		{name: "error rate", query: `errors{pod=~"$pods"} / 2`, limits: limits{max: new(0.05)}},
		{name: "débit", query: "jobs{pod=~\"$pods\"}\n* 2", limits: limits{min: new(1.0)}, types: []string{"worker", "7"}},
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"clean":     clean,
		"BOM":       "\uFEFF" + clean,
		"CRLF":      strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":    utf16,
		"comments":  "# For canaries.\n---\n" + strings.Replace(clean, "0.05", "0.05 # 5%", 1) + "---\n",
		"spellings": strings.NewReplacer("0.05", `"5e-2"`, "min: 1", "min: 1.0\n    max: null", `"7"`, "7").Replace(clean),
		"JSON": "\uFEFF" + `{"url": "http:\/\/127.0.0.1:9090", "metrics": [
			{"name": "error rate", "query": "errors{pod=~\"$pods\"} \/ 2", "max": 0.05, "min": null},
			{"name": "d\u00e9bit", "query": "jobs{pod=~\"$pods\"}\n* 2", "min": 1, "types": ["worker", "7"]}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			if got := load(t, content).metrics; !reflect.DeepEqual(got, want) {
				t.Errorf("want %+v, got %+v", want, got)
			}
		})
	}
}

func TestMetricsMayShareAnAnchor(t *testing.T) {
	m := load(t, "url: http://127.0.0.1:9090\nmetrics: [{name: a, query: a, max: 1, types: &all [web, api]}, {name: b, query: b, max: 1, types: *all}]")
	if got := strings.Join(m.metrics[1].types, " "); got != "web api" {
		t.Errorf("the second metric is for %q", got)
	}
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	const url = "url: http://127.0.0.1:9090"
	for _, c := range []struct{ old, new, want string }{
		{clean, "# Nothing yet.\n", " is empty"},
		{clean, clean + strings.Repeat("#", maxFileBytes), " is larger than 256 KiB"},
		{clean, "- a", ":1: the file must be a map"},
		{clean, url, ":1: metrics is required"},
		{clean, url + "\nmetrics: []", ":2: metrics must be a list of at least one"},
		{clean, url + "\nmetrics: [errors]", ":2: metrics[0] must be a map"},
		{clean, clean + "---\n" + clean, ":12: a second document"},
		{clean, "{\"url\": \"http://127.0.0.1\",\n\"metrics\": [\n{\"name\": \"a\", \"query\": \"a\"}]}", ":3: metrics[0] needs a max"},
		{clean, "{url:http://me:hunter2@127.0.0.1}", ":1: url needs a space after its colon"},
		{"    max", "\tmax", ":4: this is not valid YAML"},
		{"débit", "d\xe9bit", ":6: this is not UTF-8"},
		{url, "", ":2: url is required"},
		{url, url + "\n" + url, ":2: url is given twice, first on line 1"},
		{url, "url: prometheus:9090", ":1: url must be an address such as"},
		{url, "url: me:hunter2@127.0.0.1", ":1: url must be an address such as"},
		{url, "url: http://me:hunter2%@127.0.0.1", ":1: url is not a valid URL; percent-encode"},
		{url, "url: http://me:12/hunter2@127.0.0.1", ":1: url is not a valid URL; percent-encode"},
		{url, url + "/api/v1/query", ":1: url must end before /api/v1"},
		{url, url + "\nca: none", ":2: ca holds no certificate"},
		{url, url + "\nca_file: absent.crt", ":2: ca_file cannot be read"},
		{url, url + "\nca_file: metrics.yaml", ":2: ca_file holds no certificate"},
		{url, url + "\ninterval: 5s", ":2: interval is not a known key; those are url,"},
		{"name: error rate\n    ", "", ":3: metrics[0].name is required"},
		{"error rate", `" "`, ":3: metrics[0].name is empty"},
		{"error rate", strings.Repeat("x", 101), ":3: metrics[0].name must be one line of at most 100"},
		{"error rate", `"\e[32mrate"`, ":3: metrics[0].name must be one line"},
		{"débit", "error rate", `:6: metrics[1].name "error rate" is also that of the metric on line 3`},
		{"query: errors", "#", ":3: metrics[0].query is required"},
		{`errors{pod=~"$pods"} / 2`, `{job="shop"}`, ":4: metrics[0].query must be one value; put text"},
		{`"$pods"} / 2`, `"$pod"}`, `:4: metrics[0].query has $pod, but`},
		{"max: 0.05", "", ":3: metrics[0] needs a max, a min or both"},
		{"max: 0.05", "maximum: 0.05", `:5: metrics[0].maximum is not a known key; the nearest is "max"`},
		{"max: 0.05", "max: 0.05\n    max: 1", ":6: metrics[0].max is given twice"},
		{"max: 0.05", "max:\n    min: 0", ":5: metrics[0].max is empty"},
		{"0.05", "5%", `:5: metrics[0].max must be a number with no unit, such as 0.05, and not "5%"`},
		{"0.05", "0,05", ":5: metrics[0].max must be a number"},
		{"0.05", "NaN", ":5: metrics[0].max must be a number"},
		{"0.05", "Inf", ":5: metrics[0].max must be a number"},
		{"min: 1", "min: 1\n    max: 0.5", ":10: metrics[1].min is above max"},
		{"worker", "Worker", ":11: metrics[1].types[0] must be a process type"},
		{`[worker, "7"]`, "worker", ":11: metrics[1].types must be a list"},
		{`[worker, "7"]`, "[]", ":11: metrics[1].types must be a list of at least one"},
	} {
		path := write(t, strings.Replace(clean, c.old, c.new, 1))
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), path+c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.60q: want %q and no password, got %v", c.new, c.want, err)
		}
	}
}

func TestOneStartNamesSeveralMistakes(t *testing.T) {
	_, err := Load(write(t, strings.NewReplacer("0.05", "5%", "worker", "Worker").Replace(clean)))
	if err == nil || !strings.Contains(err.Error(), ":5: ") || !strings.Contains(err.Error(), ":11: ") {
		t.Errorf("want lines 5 and 11, got %v", err)
	}
}
