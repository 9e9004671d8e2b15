//go:build ship

package monitoring

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// installation is the targets' namespace label, which a ServiceMonitor would add.
const installation = "platform"

const configFormat = `
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs:
  - job_name: any-name
    static_configs:
      - targets: [%s]
        labels: {namespace: %s}
`

// prometheus is the URL of a running Prometheus.
type prometheus string

// startPrometheus returns once the replicas have been scraped, so that it sees
// their counters rise from zero.
func startPrometheus(t *testing.T, lab *rig.Rig, replicas ...*rig.Podsvc) prometheus {
	t.Helper()
	var targets []string
	for _, replica := range replicas {
		targets = append(targets, strconv.Quote(strings.TrimPrefix(replica.URL, "http://")))
	}
	p := runPrometheus(t, lab, fmt.Sprintf(configFormat, rig.Must(filepath.Abs(alertsFile))(t), strings.Join(targets, ", "), installation))
	rig.Eventually(t, "every replica is scraped", func() bool { return len(p.query(t, "up == 1")) == len(replicas) })
	return p
}

// runPrometheus returns a Prometheus that is ready, and lasts as long as the test.
func runPrometheus(t *testing.T, lab *rig.Rig, settings string) prometheus {
	t.Helper()
	name := rig.Name("prometheus")
	config := filepath.Join(lab.Dir, name+".yaml")
	if err := os.WriteFile(config, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	program := rig.Must(cluster.Tool(t.Context(), "prometheus"))(t)
	address := rig.Must(rig.FreeAddress())(t)
	process := rig.Must(lab.Run(name, exec.CommandContext(t.Context(), program,
		"--config.file", config, "--web.listen-address", address, "--storage.tsdb.path", filepath.Join(lab.Dir, name))))(t)

	p := prometheus("http://" + address)
	rig.Eventually(t, "Prometheus is ready", func() bool {
		if err := process.Err(); err != nil {
			t.Fatal(err)
		}
		return p.get("query?query=1", nil) == nil
	})
	return p
}

// get decodes the data of an answer of Prometheus' API.
func (p prometheus) get(path string, data any) error {
	response, err := http.Get(string(p) + "/api/v1/" + path)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer := struct {
		Error string
		Data  any
	}{Data: data}
	err = json.NewDecoder(response.Body).Decode(&answer)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("prometheus answered %s: %s", response.Status, answer.Error)
	}
	return err
}

type sample struct {
	labels map[string]string
	value  float64
}

// query returns the present value of an expression.
func (p prometheus) query(t *testing.T, expression string) []sample {
	t.Helper()
	var data struct {
		Result []struct {
			Metric map[string]string
			Value  [2]any
		}
	}
	if err := p.get("query?query="+url.QueryEscape(expression), &data); err != nil {
		t.Fatalf("%s: %v", expression, err)
	}
	var samples []sample
	for _, series := range data.Result {
		samples = append(samples, sample{series.Metric, rig.Must(strconv.ParseFloat(fmt.Sprint(series.Value[1]), 64))(t)})
	}
	return samples
}

// await waits until an expression has a result.
func (p prometheus) await(t *testing.T, expression string) {
	t.Helper()
	rig.Eventually(t, expression, func() bool { return len(p.query(t, expression)) > 0 })
}

type rule struct {
	Name, Query, Health, LastError string
	LastEvaluation                 time.Time
}

// rules returns the rules that are loaded.
func (p prometheus) rules(t *testing.T) []rule {
	t.Helper()
	var data struct{ Groups []struct{ Rules []rule } }
	if err := p.get("rules", &data); err != nil {
		t.Fatal(err)
	}
	var rules []rule
	for _, group := range data.Groups {
		rules = append(rules, group.Rules...)
	}
	return rules
}
