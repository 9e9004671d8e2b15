// Package diff says how one release differs from another, for a plan, for the history and for a job's log. It does no I/O.
package diff

import (
	"maps"
	"slices"

	"github.com/podsvc/podsvc/internal/app/spec"
)

// Diff holds no variable's value.
type Diff struct {
	// Version is the later release's, and From the earlier one's; "" for none.
	Version, From string
	Processes     []Process
	Variables     Variables
}

// Process is what becomes of one process type.
type Process struct {
	AppType string
	Action  Action
	Changes []spec.FieldChange
}

// Action is that in a word.
type Action string

// Keep is for a process whose fields and variables are the same. Leave and Remove are for one that the later release does not name.
const (
	Create Action = "create"
	Update Action = "update"
	Keep   Action = "keep"
	Leave  Action = "leave"
	Remove Action = "remove"
)

// Variables are sorted names.
type Variables struct{ Added, Changed, Removed []string }

// Any reports whether there is a difference.
func (v Variables) Any() bool { return len(v.Added)+len(v.Changed)+len(v.Removed) > 0 }

// Side is one of the two that are compared. The zero value stands for an app with nothing.
type Side struct {
	Version   string
	Processes map[string]spec.Workload
	// Variables are those that its pods get. A value is nil if it is no longer known, and then counts as another.
	Variables map[string]*string
	// Behind has the version of each process that is on another than Version, and so has that one's variables.
	Behind map[string]string
}

// SideOf returns the side of a release, with the values in values.
func SideOf(release spec.Release, values map[string]string) Side {
	side := Side{Version: release.Version, Processes: map[string]spec.Workload{}, Variables: map[string]*string{}}
	for _, process := range release.Processes {
		side.Processes[process.AppType] = process
	}
	for name := range release.Envs {
		side.Variables[name] = nil
		if value, known := values[name]; known {
			side.Variables[name] = &value
		}
	}
	return side
}

// Between compares two sides. prunes means that the process types which the later one lacks are removed.
func Between(from, to Side, prunes bool) Diff {
	d := Diff{Version: to.Version, From: from.Version}
	for _, name := range keysOfBoth(from.Variables, to.Variables) {
		before, had := from.Variables[name]
		switch after, has := to.Variables[name]; {
		case !had:
			d.Variables.Added = append(d.Variables.Added, name)
		case !has:
			d.Variables.Removed = append(d.Variables.Removed, name)
		case before == nil || after == nil || *before != *after:
			d.Variables.Changed = append(d.Variables.Changed, name)
		}
	}
	for _, appType := range keysOfBoth(from.Processes, to.Processes) {
		p := Process{AppType: appType}
		before, had := from.Processes[appType]
		switch after, has := to.Processes[appType]; {
		case !had:
			p.Action, p.Changes = Create, spec.Describe(after)
		case !has && prunes:
			p.Action = Remove
		case !has:
			p.Action = Leave
		default:
			p.Action, p.Changes = Keep, spec.Compare(before, after)
			own, isBehind := from.Behind[appType]
			if isBehind && own != to.Version {
				p.Changes = append(p.Changes, spec.FieldChange{Field: "version", From: spec.Encode(own), To: spec.Encode(to.Version)})
			}
			if len(p.Changes) > 0 || d.Variables.Any() && !isBehind {
				p.Action = Update
			}
		}
		d.Processes = append(d.Processes, p)
	}
	return d
}

func keysOfBoth[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
