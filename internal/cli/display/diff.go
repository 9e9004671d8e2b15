package display

import (
	"cmp"
	"strings"

	"github.com/podsvc/podsvc/client"
)

const indent = "    "

// Plan shows what a release would change, and then what would keep it from starting.
func (s *Screen) Plan(plan client.Plan) {
	if len(plan.Processes) > 0 { // A release that cannot be worked out has only problems.
		s.Diff(client.Diff{Version: plan.Version, From: plan.From, Processes: plan.Processes, Variables: plan.Variables})
	}
	for _, problem := range plan.Problems {
		s.failure("problem: ", *problem)
	}
}

// Diff shows what is added with +, what is removed with - and what is changed with ~.
func (s *Screen) Diff(d client.Diff) {
	rows := []row{{{cmp.Or(d.From, "no release") + " -> " + d.Version, bold}}}
	for _, process := range d.Processes {
		rows = append(rows, processRow(process, d.From != d.Version))
		for _, change := range process.Changes {
			rows = append(rows, fieldRow(change))
		}
	}
	if v := d.Variables; len(v.Added)+len(v.Changed)+len(v.Removed) > 0 {
		rows = append(rows, row{cell("  variables")})
		for i, names := range [][]string{v.Added, v.Changed, v.Removed} {
			for _, name := range names {
				rows = append(rows, row{cell(indent), []func(string) span{added, changed, removed}[i](name)})
			}
		}
	}
	s.write(rows...)
}

func added(text string) span   { return span{"+ " + text, green} }
func changed(text string) span { return span{"~ " + text, yellow} }
func removed(text string) span { return span{"- " + text, red} }

func processRow(p client.ProcessChange, isNewVersion bool) row {
	note := func(text string) row { return row{cell("  " + p.AppType), {"  " + text, faint}} }
	switch {
	case p.Action == "create":
		return row{added(p.AppType)}
	case p.Action == "remove":
		return row{removed(p.AppType)}
	case p.Action == "leave":
		return note("not in this release, and left as it is")
	case p.Action == "keep" && isNewVersion:
		return note("the same, but a new version replaces its pods")
	case p.Action == "keep":
		return note("the same")
	case len(p.Changes) == 0:
		return row{changed(p.AppType), {"  only its variables", faint}}
	default:
		return row{changed(p.AppType)}
	}
}

func fieldRow(change client.FieldChange) row {
	switch {
	case change.From == nil:
		return row{cell(indent), added(change.Field + ": " + compact(change.To))}
	case change.To == nil:
		return row{cell(indent), removed(change.Field + ": " + compact(change.From))}
	default:
		return row{cell(indent), changed(change.Field + ": " + compact(change.From) + " -> " + compact(change.To))}
	}
}

// compact returns decoded JSON on one line.
func compact(value any) string {
	var text strings.Builder
	_ = JSON(&text, value, "") // What has been decoded can be encoded.
	return strings.TrimSpace(text.String())
}
