package history

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podsvc/podsvc/internal/app/spec"
)

const (
	// maxBothForms bounds an entry's Request and Sent together, so that two entries fit in a history.
	maxBothForms = 400 << 10
	// worthSharing is the size from which a field's value is stored only once.
	worthSharing = 1 << 10
)

// Sent is a release's body as it was sent, with empty env values. Its JSON is part of the history's format.
type Sent struct {
	// Fields are those at the top, under "", and those of each process. The large ones that Request has too are left out.
	// If the rest is still too large, it has no process, and at the top only what Request lacks.
	Fields map[string]body `json:"fields"`
	// Shared says, for each field that is left out, where Request has its value. A place is written "process/field", or "/field" for the top.
	Shared map[string]string `json:"shared,omitempty"`
}

type body map[string]json.RawMessage

// bodyOf returns nil for what is no JSON object.
func bodyOf(raw json.RawMessage) (fields body) {
	_ = json.Unmarshal(raw, &fields)
	return fields
}

// takeApart returns a release's fields in the form of Sent.Fields, and join is its reverse.
func takeApart(release json.RawMessage) map[string]body {
	top := bodyOf(release)
	parts := map[string]body{"": top}
	for appType, process := range bodyOf(top["processes"]) {
		parts[appType] = body{}
		maps.Copy(parts[appType], bodyOf(process))
	}
	delete(top, "processes")
	return parts
}

func join(parts map[string]body) body {
	top := parts[""]
	delete(parts, "")
	top["processes"] = spec.Encode(parts)
	return top
}

// sentBeside returns what an entry keeps of a release's Sent.
func sentBeside(request, sent json.RawMessage) *Sent {
	if sent == nil {
		return nil
	}
	places, kept := map[string]string{}, &Sent{Fields: takeApart(sent), Shared: map[string]string{}}
	eachLargeField(takeApart(request), func(_ body, place, _, value string) { places[value] = max(places[value], place) })
	eachLargeField(kept.Fields, func(fields body, place, key, value string) {
		if places[value] != "" {
			kept.Shared[place] = places[value]
			delete(fields, key)
		}
	})
	if len(request)+len(spec.Encode(kept)) <= maxBothForms {
		return kept
	}
	top := takeApart(sent)[""]
	maps.DeleteFunc(top, func(key string, _ json.RawMessage) bool {
		return !slices.Contains([]string{"envs", "release_command", "verify_command", "run_timeout", "prune"}, key)
	})
	return &Sent{Fields: map[string]body{"": top}}
}

// eachLargeField gives each value in one spelling, whatever the order of its keys and its escapes.
func eachLargeField(parts map[string]body, visit func(fields body, place, key, value string)) {
	for part, fields := range parts {
		for key, raw := range fields {
			var decoded any
			if len(raw) >= worthSharing && json.Unmarshal(raw, &decoded) == nil {
				visit(fields, part+"/"+key, key, string(spec.Encode(decoded)))
			}
		}
	}
}

// sentParts returns a copy of Sent.Fields with the shared ones put back, or nil.
func (e *Entry) sentParts() map[string]body {
	if e.Sent == nil {
		return nil
	}
	parts := map[string]body{}
	for part, fields := range e.Sent.Fields {
		parts[part] = body{}
		maps.Copy(parts[part], fields)
	}
	if len(e.Sent.Shared) == 0 {
		return parts
	}
	request := takeApart(e.Request)
	for place, source := range e.Sent.Shared {
		part, key, _ := strings.Cut(place, "/")
		sourcePart, sourceKey, _ := strings.Cut(source, "/")
		if parts[part] != nil {
			parts[part][key] = request[sourcePart][sourceKey]
		}
	}
	return parts
}

func (e *Entry) hasSoundLayers() bool {
	isUnknown := func(name string) bool { _, has := e.Release.Envs[name]; return !has }
	return (e.Sent == nil || e.Sent.Fields[""] != nil) && !slices.ContainsFunc(e.Config, isUnknown) && !slices.ContainsFunc(e.EnvNames(), isUnknown)
}

// AsSent returns the release's body with empty env values. Where that was not kept, the fields that all processes share stand at the top.
func (e *Entry) AsSent() json.RawMessage {
	parts := e.sentParts()
	if len(parts) <= 1 {
		kept := parts[""]
		parts = e.liftedRequest()
		maps.Copy(parts[""], kept)
	}
	fields := join(parts)
	fields["version"] = spec.Encode(e.Release.Version)
	return spec.Encode(fields)
}

// liftedRequest is Request without the defaults that follow from other fields, which a later release may change.
func (e *Entry) liftedRequest() map[string]body {
	parts := takeApart(e.Request)
	if !slices.ContainsFunc(e.Release.Processes, func(w spec.Workload) bool { return !w.HasDefaultMinReady() }) {
		for _, fields := range parts {
			delete(fields, "min_ready_seconds")
		}
	}
	names := map[string]string{}
	for _, name := range e.EnvNames() {
		names[name] = ""
	}
	parts[""]["envs"] = spec.Encode(names)
	return parts
}

// ReadBack is AsSent with the list env_names in place of envs.
func (e *Entry) ReadBack() map[string]any {
	fields := map[string]any{"env_names": e.EnvNames()}
	for key, field := range bodyOf(e.AsSent()) {
		if key != "envs" {
			fields[key] = field
		}
	}
	return fields
}

// EnvNames returns the names in the release's own envs, in order. It never returns nil.
func (e *Entry) EnvNames() []string {
	names := slices.AppendSeq([]string{}, maps.Keys(bodyOf(e.sentParts()[""]["envs"])))
	if e.Sent == nil {
		fromConfig := sets.New(e.Config...)
		names = slices.DeleteFunc(slices.AppendSeq(names, maps.Keys(e.Release.Envs)), fromConfig.Has)
	}
	slices.Sort(names)
	return names
}
