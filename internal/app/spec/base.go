package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
)

// maxEnvBytes bounds the names and values that merges can heap up in a release's envs, so that they fit in a Secret beside the config.
const maxEnvBytes = 512 << 10

// Base is a release as it was sent, as decoded JSON, for another to go on from.
type Base map[string]any

// NewBase takes a release's Sent and the values of its envs. It leaves out what belongs to that one release and its job, but for the limits of its waits.
func NewBase(sent json.RawMessage, envs map[string]string) Base {
	b := Base(decode(sent))
	b.drop("version", "replicas", "release_summary", "rollback", "supersede", "watch_seconds", "prune", "canary")
	b.setEnvs(envs)
	return b
}

// DropWaitLimits leaves those out too.
func (b Base) DropWaitLimits() { b.drop("deploy_timeout", "max_restarts", "grace") }

// DropProcess leaves a process type out.
func (b Base) DropProcess(appType string) { delete(b.processes(), appType) }

func (b Base) drop(keys ...string) {
	for _, key := range keys {
		delete(b, key)
		for _, process := range b.processes() {
			fields, _ := process.(map[string]any)
			delete(fields, key)
		}
	}
}

func (b Base) processes() map[string]any {
	processes, _ := b["processes"].(map[string]any)
	return processes
}

func (b Base) setEnvs(envs map[string]string) {
	values := make(map[string]any, len(envs))
	for name, value := range envs {
		values[name] = value
	}
	b["envs"] = values
}

// ProcessesIn returns the process types that a release's changes to its base name.
func ProcessesIn(changes json.RawMessage) []string {
	return slices.Collect(maps.Keys(Base(decode(changes)).processes()))
}

// Merge returns the release that changes make of a base. Its probes take the config's PORT, if that has one. The error is Invalid.
func (a Allowed) Merge(namespace string, base Base, changes json.RawMessage, config map[string]string) (Release, error) {
	merged, err := MergeRelease(base, decode(changes))
	if err != nil {
		return Release{}, err
	}
	r, err := a.readReleaseWithPort(namespace, Encode(merged), portOf(config))
	if err == nil && SizeOfVariables(r.Envs) > maxEnvBytes {
		return Release{}, Invalid{{"envs", "come to over 512 KiB with those of the base; remove some, with null"}}
	}
	if err == nil && len(r.Sent) > maxStoredBytes {
		return Release{}, Invalid{{bodyField, "comes to over 384 KiB with its base, which is more than the history keeps; make it smaller"}}
	}
	return r, err
}

// Foresee is Merge for a caller who has no values. The release is empty if it is invalid.
func Foresee(namespace string, base Base, changes json.RawMessage) Release {
	r, _ := AllowAll.Merge(namespace, base, changes, map[string]string{PortVariable: standInPort})
	return r
}

// WithPortOf returns a release that has no base as it reads with the config's PORT, if that makes any difference. The error is Invalid.
func (a Allowed) WithPortOf(r Release, config map[string]string) (_ Release, differs bool, err error) {
	if r.Sent == nil || portOf(config) == nil && !r.LacksPort {
		return r, false, nil
	}
	sent := Base(decode(r.Sent))
	sent.setEnvs(r.Envs)
	sent["version"] = r.Version
	r, err = a.readReleaseWithPort(r.Namespace, Encode(sent), portOf(config))
	return r, true, err
}

func portOf(config map[string]string) json.RawMessage {
	if port, has := config[PortVariable]; has {
		return Encode(port)
	}
	return nil
}

// readChanges reads a release that has a base. It finds all that is wrong with any base, by merging it into one that lacks nothing.
func (a Allowed) readChanges(o *object, namespace string) Release {
	refuseRepeatedKeys(o.value, 0)
	readEnvs(o.member("envs").object())
	changes := decode(Encode(o.without("base", "if_version", "meta")))
	o.keys = nil

	processes := map[string]any{}
	for name, process := range Base(changes).processes() {
		processes[name] = nil
		if fields, _ := process.(map[string]any); fields["time_zone"] != nil {
			processes[name] = map[string]any{"schedule": standInSchedule}
		}
	}
	complete := Base{"image": standInImage, "processes": processes}
	for _, key := range []string{"release_command", "verify_command"} {
		if _, isChanged := changes[key].(map[string]any); isChanged {
			complete[key] = map[string]any{"args": []any{"command"}}
		}
	}
	merged, err := MergeRelease(complete, changes)
	if left := Base(merged).processes(); left != nil && len(left) == 0 {
		left["a"] = nil
	}
	if err == nil {
		_, err = a.readReleaseWithPort(namespace, Encode(merged), Encode(standInPort))
	}
	invalid, _ := errors.AsType[Invalid](err)
	for _, wrong := range invalid {
		// The base may have what a change takes away, in another place.
		if wrong.Message != needsCommand && (wrong.Message != isRequired || wrong.Field != "image" && !strings.HasSuffix(wrong.Field, ".image")) {
			o.report.add(wrong.Field, "%s", wrong.Message)
		}
	}
	return Release{
		Namespace: namespace, Version: readOptionalVersion(o.member("version")), Image: o.member("image").scalarText(),
		Prune: o.member("prune").boolean(false), Supersede: o.member("supersede").boolean(false), Changes: Encode(changes),
	}
}

// refuseRepeatedKeys reports them in objects and lists, as deep as a release has any, since decoding would keep only the last.
func refuseRepeatedKeys(v value, depth int) {
	const deepest = 7
	switch {
	case depth > deepest:
	case v.isList():
		readList(v, "a list", func(item value) (none struct{}) {
			refuseRepeatedKeys(item, depth+1)
			return none
		})
	case v.isObject():
		o := v.object()
		for _, key := range o.keys {
			refuseRepeatedKeys(o.member(key), depth+1)
		}
	}
}

// decode takes a JSON object whose syntax is checked, and keeps its numbers as they are written.
func decode(object json.RawMessage) map[string]any {
	decoded, decoder := map[string]any{}, json.NewDecoder(bytes.NewReader(object))
	decoder.UseNumber()
	_ = decoder.Decode(&decoded)
	return decoded
}

// WithVersion returns the release, and all its parts, with a version.
func (r Release) WithVersion(version string) Release {
	r.Version, r.Processes = version, slices.Clone(r.Processes)
	for i := range r.Processes {
		r.Processes[i].Version = version
	}
	for _, command := range []**Workload{&r.Command, &r.Verify} {
		if *command != nil {
			*command = new(**command)
			(*command).Version = version
		}
	}
	return r
}

// WithConfig returns the release with the app's config, which is nil if it has none, laid over its envs.
func (r Release) WithConfig(config map[string]string) Release {
	if config == nil {
		return r
	}
	envs := maps.Clone(config)
	r.Config, r.Overridden = slices.AppendSeq([]string{}, maps.Keys(config)), map[string]string{}
	slices.Sort(r.Config)
	for name, value := range r.Envs {
		if _, isOverridden := config[name]; isOverridden {
			r.Overridden[name] = value
		} else {
			envs[name] = value
		}
	}
	r.Envs = envs
	return r
}
