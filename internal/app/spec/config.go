package spec

import (
	"maps"
	"slices"
	"strings"

	"github.com/podsvc/podsvc/internal/phrase"
)

// ReadConfigChange reads a request to set and unset variables of the config.
func ReadConfigChange(namespace string, body []byte) (ConfigChange, error) {
	return read(namespace, body, func(o *object) ConfigChange {
		set := o.get("set").object()
		c := ConfigChange{
			Namespace: namespace, Set: readEnvs(set), Version: readOptionalVersion(o.get("version")),
			IfVersion: readOptionalVersion(o.get("if_version")), Supersede: o.get("supersede").boolean(false),
		}
		for _, name := range set.keys {
			if entry := set.member(name); entry.isNull() {
				entry.fail("is null; to take a variable out, name it in unset")
			}
		}
		removed := map[string]any{}
		readList(o.get("unset"), `a list of names such as ["DEBUG"]`, func(item value) string {
			name := item.trimmedText()
			if checkEnvName(name, item); set.members[name] != nil {
				item.fail("is in set too")
			}
			removed[name] = nil
			return name
		})
		if c.Unset = slices.Sorted(maps.Keys(removed)); len(set.keys)+len(c.Unset) == 0 && !o.member("unset").failed() {
			set.fail("or unset must name a variable")
		}

		changes := map[string]any{"envs": removed, "release_summary": c.summary()}
		if watch := o.get("watch_seconds").optionalInteger(0, maxWait); watch != nil {
			changes["watch_seconds"] = watch
		}
		if canary := o.get("canary"); !canary.absent() {
			stated := readCanary(Release{}, o, canary)
			changes["canary"] = map[string]any{"pods": stated.Pods, "seconds": stated.Seconds}
		}
		c.Changes = Encode(changes)
		return c
	})
}

func (c ConfigChange) summary() string {
	const longest = 200
	var parts []string
	if len(c.Set) > 0 {
		parts = append(parts, "set "+phrase.Clip(strings.Join(slices.Sorted(maps.Keys(c.Set)), ", "), longest))
	}
	if len(c.Unset) > 0 {
		parts = append(parts, "unset "+phrase.Clip(strings.Join(c.Unset, ", "), longest))
	}
	return "config: " + strings.Join(parts, "; ")
}

// ReadStoredVariables reads a JSON object of variables that podsvc has stored. The result is nil only with an error.
func ReadStoredVariables(namespace string, stored []byte) (map[string]string, error) {
	return read(namespace, slices.Concat([]byte(`{"variables":`), stored, []byte("}")), func(o *object) map[string]string {
		variables, all := map[string]string{}, o.get("variables")
		if !all.isObject() {
			all.fail("must be an object")
		}
		maps.Copy(variables, readEnvs(all.object()))
		return variables
	})
}

// SizeOfVariables adds up the bytes of their names and values.
func SizeOfVariables(variables map[string]string) (size int) {
	for name, value := range variables {
		size += len(name) + len(value)
	}
	return size
}
