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

// AsEarlier returns the entry as the earlier side of a diff, with the counts that it has left.
func (e *Entry) AsEarlier(values Values) diff.Side {
	side := diff.SideOf(e.Release, values.All)
	for appType, process := range side.Processes {
		if count, known := e.Counts[appType]; known {
			process.Replicas = &count
			side.Processes[appType] = process
		}
	}
	return side
}
