//go:build ship

package monitoring

import (
	"encoding/json"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/test/rig"
)

type dashboard struct {
	Templating struct {
		List []struct{ Name, Type, Query, AllValue string }
	}
	Panels []panel
}

type panel struct {
	Title      string
	Datasource struct{ UID string }
	Targets    []struct{ Expr, LegendFormat string }
}

// checkDashboard runs every query as Grafana would, for one installation and for all.
func checkDashboard(t *testing.T, p prometheus) {
	var board dashboard
	if err := json.Unmarshal(rig.Must(os.ReadFile(dashboardFile))(t), &board); err != nil {
		t.Fatal(err)
	}
	variables := board.Templating.List
	if len(board.Panels) == 0 || len(variables) != 2 || variables[0].Type != "datasource" {
		t.Fatalf("want panels, a data source variable and one more; got %+v", board)
	}
	source, chooser := variables[0], variables[1]

	lookup := regexp.MustCompile(`^label_values\((.+), (\w+)\)$`).FindStringSubmatch(chooser.Query)
	if lookup == nil {
		t.Fatalf("variable %s: cannot run %q", chooser.Name, chooser.Query)
	}
	if offered := p.query(t, lookup[1]); len(offered) == 0 || offered[0].labels[lookup[2]] != installation {
		t.Errorf("variable %s does not offer %q: %v", chooser.Name, installation, offered)
	}

	choose := func(expression, choice string) string {
		return strings.NewReplacer("$"+chooser.Name, choice, "$__rate_interval", "15m", "$__range", "6h").Replace(expression)
	}
	for _, panel := range board.Panels {
		t.Run(panel.Title, func(t *testing.T) {
			if panel.Datasource.UID != "${"+source.Name+"}" || len(panel.Targets) == 0 {
				t.Fatalf("want queries on the chosen data source, got %+v", panel)
			}
			for _, target := range panel.Targets {
				for _, choice := range []string{installation, chooser.AllValue} {
					checkQuery(t, p, choose(target.Expr, choice), target.LegendFormat)
				}
				if others := p.query(t, choose(target.Expr, "another")); len(others) > 0 {
					t.Errorf("%s ignores the chosen installation: %v", target.Expr, others)
				}
			}
		})
	}
}

// checkQuery wants numbers only, not all zero, with the labels that the legend shows.
func checkQuery(t *testing.T, p prometheus, expression, legend string) {
	t.Helper()
	samples := p.query(t, expression)
	if !slices.ContainsFunc(samples, func(s sample) bool { return s.value > 0 }) {
		t.Errorf("%s shows nothing: %v", expression, samples)
	}
	shown := regexp.MustCompile(`{{(\w+)}}`).FindAllStringSubmatch(legend, -1)
	for _, s := range samples {
		if math.IsNaN(s.value) || math.IsInf(s.value, 0) {
			t.Errorf("%s gives %v", expression, s)
		}
		for _, label := range shown {
			if s.labels[label[1]] == "" {
				t.Errorf("%s gives %v, without the legend's %s", expression, s, label[0])
			}
		}
	}
}
