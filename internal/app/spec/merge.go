package spec

import (
	"maps"
	"slices"
)

// MergeRelease lays the fields of one release over those of another. Both are decoded JSON, and neither is changed.
//
// The rule is that of JSON merge patch (RFC 7386): objects merge, null removes, and any other value replaces.
// But a probe is replaced whole, a process that is null or empty has no changes, and "remove": true takes a process out.
// A null with nothing to remove stays, so that ReadRelease still refuses a misspelt field. The error is Invalid.
func MergeRelease(base, changes map[string]any) (map[string]any, error) {
	wrong := &report{}
	return merge(wrong, nil, base, changes), wrong.err()
}

// merge merges the objects at a path.
func merge(wrong *report, path []string, base, changes map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, base)
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		change := changes[key]
		if slices.Equal(path, []string{"processes"}) {
			var removed bool
			if change, removed = changeOfProcess(wrong, key, change); removed {
				if _, exists := base[key]; !exists {
					wrong.add("processes."+shownKey(key), "cannot be removed, since there is no such process")
				}
				delete(merged, key)
				continue
			}
		}
		earlier, _ := base[key].(map[string]any)
		switch fields, isObject := change.(map[string]any); {
		case change == nil && base[key] != nil:
			delete(merged, key)
		case earlier != nil && isEmptyList(change):
			// Some encoders write an empty object so.
		case isObject && !isHealthcheck(path):
			merged[key] = merge(wrong, append(path, key), earlier, fields)
		default:
			merged[key] = change
		}
	}
	return merged
}

// changeOfProcess returns what is to be merged into a process, unless that is to be removed.
func changeOfProcess(wrong *report, name string, process any) (change any, removed bool) {
	asValue := func(path string, decoded any) value { return value{report: wrong, path: path, raw: Encode(decoded)} }
	fields, isObject := process.(map[string]any)
	if !isObject && !asValue("", process).empty() {
		return process, false
	}
	removed = asValue("processes."+shownKey(name)+".remove", fields["remove"]).boolean(false)
	fields = maps.Clone(fields)
	delete(fields, "remove")
	return fields, removed
}

func isHealthcheck(path []string) bool {
	return slices.Equal(path, []string{"healthcheck"}) || slices.Equal(path, []string{"release_command", "healthcheck"}) ||
		slices.Equal(path, []string{"verify_command", "healthcheck"}) || len(path) == 3 && path[0] == "processes" && path[2] == "healthcheck"
}

func isEmptyList(decoded any) bool {
	list, isList := decoded.([]any)
	return isList && len(list) == 0
}
