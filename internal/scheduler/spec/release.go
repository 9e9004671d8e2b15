package spec

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

const (
	maxProcesses = 50
	// maxReleaseBytes bounds a release once each process has its copy of what stands at the top, envs apart.
	maxReleaseBytes = 512 << 10
	// CommandType is the process type of a release command's pod.
	CommandType = "release"
)

// topOnly are the fields of a release that none of its parts may have.
func topOnly() []string {
	return []string{"version", "envs", "rollback", "supersede", "release_summary", "watch_seconds", "prune"}
}

// ReadRelease reads one version of a whole app.
func (a Allowed) ReadRelease(namespace string, body []byte) (Release, error) {
	return read(namespace, body, func(o *object) Release {
		r := Release{
			Namespace: namespace, Version: readVersion(o.get("version")), Envs: readEnvs(o.get("envs").object()),
			WatchSeconds: o.get("watch_seconds").optionalInteger(0, maxWait), Prune: o.get("prune").boolean(false),
			Supersede: o.get("supersede").boolean(false),
		}
		if appType := o.member("app_type"); !appType.absent() {
			appType.fail("is not a field of a release: the keys of processes name its types")
		}
		processes, command := o.get("processes"), o.get("release_command")
		r.Processes = a.readProcesses(o, processes, namespace)
		if !command.empty() {
			r.Command = a.readReleaseCommand(o, command, namespace)
			if slices.ContainsFunc(r.Processes, func(w Workload) bool { return w.AppType == CommandType }) {
				processes.object().member(CommandType).fail("is the type of the release command's pod; give this process another name")
			}
		}
		if len(r.Processes) == 0 {
			// Only a process asks for the fields at the top, which would all count as unknown without one.
			o.known = slices.Collect(maps.Keys(o.members))
		} else if encoded, _ := json.Marshal(r.Processes); len(encoded) > maxReleaseBytes {
			processes.fail("come to over %d KiB with the fields that each takes from the top; make those smaller", maxReleaseBytes>>10)
		} else {
			a.checkTop(o, r.Processes[0])
			r.Image = cmp.Or(o.member("image").scalarText(), r.Processes[0].Image)
		}
		return r
	})
}

// checkTop reports the wrong fields at the top that the first process replaces, since it may be that no other reads them.
func (a Allowed) checkTop(top *object, process Workload) {
	parts := top.member("processes").object()
	first := parts.member(process.AppType).object()
	for key, field := range top.entries() {
		if first.member(key).isNull() || field.empty() || !slices.Contains(top.known, key) {
			continue
		}
		// In a trial, the process takes that field from the top. Only the field's own errors count.
		trial := &report{}
		parent := &object{value: value{trial, top.path, top.raw}, members: top.members}
		part := &object{value: value{trial, first.path, first.raw}, members: maps.Clone(first.members)}
		delete(part.members, key)
		reader{deploy, a}.readPart(parent, part, process.Namespace, process.AppType)
		for _, wrong := range trial.errors {
			if rest, own := strings.CutPrefix(wrong.Field, key); own && (rest == "" || rest[0] == '.' || rest[0] == '[') {
				top.report.add(wrong.Field, "%s", wrong.Message)
			}
		}
	}
}

// readProcesses returns them in the order of their names. One that is null takes all from the top.
func (a Allowed) readProcesses(top *object, v value, namespace string) (processes []Workload) {
	o := v.object()
	if len(o.members) == 0 || len(o.members) > maxProcesses {
		v.fail(`must name 1 to %d process types, as in {"web": {"args": ["./serve"]}}`, maxProcesses)
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(o.members)) {
		process := o.member(name)
		if !isDNSLabel(name) {
			process.fail("is not a valid process type: it " + dnsLabelRule)
		}
		processes = append(processes, reader{deploy, a}.readPart(top, process.object(), namespace, name))
	}
	return processes
}

func (a Allowed) readReleaseCommand(top *object, v value, namespace string) *Workload {
	o := v.object()
	o.notInherited = []string{"command", "args", "restartPolicy", "name"}
	if from := o.member("from"); !from.absent() {
		from.fail("is not a field of a release command, which has the release's own configuration")
	}
	w := reader{run, a}.readPart(top, o, namespace, CommandType)
	if len(w.Command)+len(w.Args) == 0 {
		v.fail("needs a command or args of its own")
	}
	return &w
}

// readPart reads a process or the release command, with the fields at the top for its defaults.
func (r reader) readPart(top, o *object, namespace, appType string) Workload {
	for _, key := range topOnly() {
		if field := o.member(key); !field.isNull() {
			field.fail("can stand only at the top of a release")
		}
		delete(o.members, key)
	}
	if stated := o.member("app_type"); !stated.absent() && stated.scalarText() != appType {
		stated.fail("must be left out: the type is %q", shownKey(appType))
	}
	name, _ := json.Marshal(appType)
	readAppType(value{o.report, o.path, name}, namespace) // This blames the key, and not a field that the caller has not sent.
	delete(o.members, "app_type")

	o.parent = top
	w := r.readFields(o, Workload{Namespace: namespace, AppType: appType})
	o.refuseUnknown()
	w.Envs, w.WatchSeconds, w.Supersede = nil, 0, false
	return w
}

// ReadRollback reads a request to go back to an earlier release. An empty body leaves the choice to podsvc.
func ReadRollback(namespace string, body []byte) (Rollback, error) {
	if isBlank(body) {
		body = []byte("{}")
	}
	return read(namespace, body, func(o *object) Rollback {
		r := Rollback{
			Namespace: namespace, WatchSeconds: o.get("watch_seconds").integer(0, maxWait, 0), Prune: o.get("prune").boolean(false),
			Supersede: o.get("supersede").boolean(false), Timeout: o.get("deploy_timeout").integer(1, maxWait, 0),
		}
		if to := o.get("to"); !to.isNull() {
			r.To = readVersion(to)
		}
		return r
	})
}
