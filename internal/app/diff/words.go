package diff

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/phrase"
)

const (
	// longestValue is the most of a field's value that a line shows, and longestList the most of a list of names.
	longestValue = 120
	longestList  = 500
)

// Lines words the diff for a job's log: one line for the whole, one for the variables, and one for each process whose fields change.
func (d Diff) Lines() []string {
	types, details := map[Action][]string{}, []string{}
	for _, p := range d.Processes {
		types[p.Action] = append(types[p.Action], p.AppType)
		if p.Action == Update && len(p.Changes) > 0 {
			var changes []string
			for _, change := range p.Changes {
				changes = append(changes, describe(change))
			}
			details = append(details, p.AppType+" changes "+strings.Join(changes, ", "))
		}
	}
	var actions []string
	for _, action := range []Action{Create, Update, Keep, Leave, Remove} {
		if len(types[action]) > 0 {
			actions = append(actions, string(action)+" "+Names(types[action]))
		}
	}
	lines := []string{fmt.Sprintf("the plan from %s to %s: %s", cmp.Or(d.From, "no release"), d.Version, strings.Join(actions, "; "))}
	if d.Variables.Any() {
		lines = append(lines, d.Variables.String())
	}
	return append(lines, details...)
}

func (v Variables) String() string {
	var parts []string
	for i, names := range [][]string{v.Added, v.Changed, v.Removed} {
		if len(names) > 0 {
			parts = append(parts, []string{"added ", "changed ", "removed "}[i]+Names(names))
		}
	}
	return "variables: " + strings.Join(parts, "; ")
}

// Names lists names, as far as a line has space.
func Names(names []string) string { return phrase.Clip(strings.Join(names, ", "), longestList) }

func describe(change spec.FieldChange) string {
	if max(len(change.From), len(change.To)) > longestValue {
		return change.Field
	}
	return fmt.Sprintf("%s from %s to %s", change.Field, cmp.Or(string(change.From), "none"), cmp.Or(string(change.To), "none"))
}
