package history

import (
	"encoding/json"
	"maps"

	"github.com/podsvc/podsvc/internal/app/diff"
	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
)

// Values are those of a version's variables, as far as its env Secret still has them.
type Values struct {
	// All are what its pods get: its Envs, with its Config laid over them. Config is nil if the app had none.
	All, Envs, Config map[string]string
	// Lacking names the first variable that the Secret has lost, or is "".
	Lacking string
}

// ValuesIn takes the data of the entry's env Secret, which is nil if that is gone.
func (e *Entry) ValuesIn(data map[string][]byte) Values {
	v := Values{All: map[string]string{}, Envs: map[string]string{}}
	for name, key := range manifest.EnvKeys(spec.Workload{Content: spec.Content{Envs: e.Release.Envs}}) {
		if value, has := data[key]; has {
			v.All[name] = string(value)
		}
	}
	take := func(into, from map[string]string, names []string) {
		for _, name := range names {
			if value, has := from[name]; has {
				into[name] = value
			} else if v.Lacking == "" {
				v.Lacking = name
			}
		}
	}
	own := maps.Clone(v.All)
	if e.Config != nil {
		v.Config = map[string]string{}
		take(v.Config, v.All, e.Config)
		maps.DeleteFunc(own, func(name, _ string) bool { _, isOverridden := v.Config[name]; return isOverridden })
		var overridden map[string]string
		_ = json.Unmarshal(data[manifest.OverriddenKey], &overridden) // What cannot be read is lacking.
		for name := range v.Config {
			if value, has := overridden[name]; has {
				own[name] = value
			}
		}
	}
	take(v.Envs, own, e.EnvNames())
	return v
}

// Before returns the entry that one is compared with by default: the one that it has replaced or, if that is not known, the next in the list. It may be nil.
func (h *History) Before(entry *Entry) *Entry {
	if from := h.Find(entry.From); from != nil || entry.Sent != nil && entry.From == "" {
		return from
	}
	for at, each := range h.Entries[1:] {
		if h.Entries[at] == entry {
			return each
		}
	}
	return nil
}

// NoteLeft takes the app's process types once the entry's release has been rolled out.
func (e *Entry) NoteLeft(live map[string]Template, prunes bool) {
	e.Left = map[string]string{}
	for appType, template := range live {
		if !prunes && e.Release.Process(appType) == nil {
			e.Left[appType] = template.Version
		}
	}
}

// Compare says how later differs from the app as earlier, which may be nil, has left it: with its counts, and with the process types that it has not named.
func (h *History) Compare(earlier, later *Entry, earlierValues, laterValues Values) diff.Diff {
	var from diff.Side
	to := diff.SideOf(later.Release, laterValues.All)
	if earlier != nil {
		from = diff.SideOf(earlier.Release, earlierValues.All)
		for appType := range from.Processes {
			from.Processes[appType] = earlier.counted(appType)
		}
		from.Behind = earlier.Left
		for appType, version := range earlier.Left {
			from.Processes[appType] = to.Processes[appType] // Its fields are not known, unless its version has an entry.
			if own := h.Find(version); own != nil && own.Release.Process(appType) != nil {
				from.Processes[appType] = own.counted(appType)
			}
		}
	}
	return diff.Between(from, to, later.Pruned)
}

// counted returns one of the entry's processes, with the count that it has left.
func (e *Entry) counted(appType string) spec.Workload {
	process := *e.Release.Process(appType)
	if count, known := e.Counts[appType]; known {
		process.Replicas = &count
	}
	return process
}
