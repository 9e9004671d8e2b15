//go:build bench

package bench

import (
	"fmt"
	"slices"
	"strings"

	"github.com/podsvc/podsvc/test/traffic"
)

// printTraffic prints the tables of the README and of docs/performance.md, as they stand there.
func printTraffic(outcomes map[trafficCase][]outcome) {
	var short, long strings.Builder
	short.WriteString("| Failed requests in | podsvc | kubectl | helm |\n|---|---|---|---|\n")
	long.WriteString("| Change | Tool | Failed requests | Of | Good pods stopped | Reported as failed | Seconds to the verdict |\n|---|---|---|---|---|---|---|\n")
	for _, story := range stories {
		for _, c := range story.changes {
			cells := map[string]string{}
			for _, tool := range story.tools {
				rounds := outcomes[trafficCase{c.name, tool}]
				if len(rounds) == 0 {
					continue // Its test has said why.
				}
				failed, stopped := column(rounds, func(o outcome) int { return o.Failed }), column(rounds, func(o outcome) int { return o.stopped })
				cells[tool] = fmt.Sprint(quantile(failed, 0.5))
				harm := "|"
				if c.bad {
					cells[tool] += fmt.Sprintf("; %d good pods stopped", quantile(stopped, 0.5))
					caught := slices.DeleteFunc(slices.Clone(rounds), func(o outcome) bool { return o.verdict == nil })
					harm = fmt.Sprintf("%s | %d of %d", spread(stopped), len(caught), len(rounds))
				}
				fmt.Fprintf(&long, "| %s | %s | %s | %d | %s | %s |\n", c.name, tool, spread(failed), quantile(column(rounds, requests), 0.5), harm,
					spread(column(rounds, func(o outcome) int { return int(o.took.Seconds() + 0.5) })))
			}
			fmt.Fprintf(&short, "| %s | %s | %s | %s |\n", c.name, cells[podsvcTool], cells[kubectlTool], cells[helmTool])
			if cell, played := cells[verifyTool]; played {
				fmt.Fprintf(&short, "| the same, with a `verify_command` | %s | | |\n", cell)
			}
		}
	}
	fmt.Printf("\n%d replicas, %d requests a second, the median of %d rounds. Each tool has its own defaults: podsvc drains and has a canary,\n"+
		"and kubectl and helm get a plain Deployment, which has neither.\n\nFor README.md:\n\n%s\nFor docs/performance.md:\n\n%s\n",
		replicas, traffic.Rate, *trafficRounds, &short, &long)
}

func column(rounds []outcome, of func(outcome) int) (values []int) {
	for _, o := range rounds {
		values = append(values, of(o))
	}
	return values
}

func requests(o outcome) int {
	all := o.Failed
	for _, count := range o.Answers {
		all += count
	}
	return all
}

// spread gives the median, and the range if there is one.
func spread(values []int) string {
	if least, most := slices.Min(values), slices.Max(values); least != most {
		return fmt.Sprintf("%d (%d to %d)", quantile(values, 0.5), least, most)
	}
	return fmt.Sprint(values[0])
}
