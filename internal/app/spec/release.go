package spec

import (
	"cmp"
	"encoding/json"
	"strings"
)

const (
	maxProcesses = 50
	// maxReleaseBytes bounds a release once each process has its copy of what stands at the top, envs apart.
	maxReleaseBytes = 512 << 10
	// maxEnvReferences bounds variables times processes, since each Deployment lists every variable.
	maxEnvReferences = 100_000
	// maxStoredBytes bounds what Request returns for a release that a caller has sent. Two of them fit in a history.
	maxStoredBytes = 384 << 10
	// CommandType is the process type of a release command's pod.
	CommandType = "release"
	// VerifyType is that of a verify command's.
	VerifyType = "verify"

	// PortVariable gives a probe its port.
	PortVariable = "PORT"
	// These stand in for what is known only when the job's turn comes.
	standInVersion, standInPort, standInImage, standInSchedule = "v0", "1", "image", "@daily"
)

// topOnly are the fields of a release that none of its parts may have.
func topOnly() []string {
	return []string{"version", "envs", "rollback", "supersede", "release_summary", "watch_seconds", "prune", "canary", "verify_command", "base", "if_version", "meta"}
}

// ReadRelease reads one version of a whole app or, if it has a base, the changes to that.
func (a Allowed) ReadRelease(namespace string, body []byte) (Release, error) {
	return a.readReleaseWithPort(namespace, body, nil)
}

// ReadReleaseLackingPort is ReadRelease for an app whose config has the variable PORT.
func (a Allowed) ReadReleaseLackingPort(namespace string, body []byte) (Release, error) {
	r, err := a.readReleaseWithPort(namespace, body, Encode(standInPort))
	r.LacksPort = true
	return r, err
}

// readReleaseWithPort gives the probes another PORT than that of envs, unless port is nil.
func (a Allowed) readReleaseWithPort(namespace string, body []byte, port json.RawMessage) (Release, error) {
	return read(namespace, body, func(o *object) Release {
		base, ifVersion := readOptionalVersion(o.get("base")), readOptionalVersion(o.get("if_version"))
		var r Release
		if o.member("base").absent() {
			r = a.readWholeRelease(o, namespace, port)
		} else {
			r = a.readChanges(o, namespace)
		}
		r.Base, r.IfVersion = base, ifVersion
		return r
	})
}

func (a Allowed) readWholeRelease(o *object, namespace string, port json.RawMessage) Release {
	sent, hasVersion := o.without("base", "if_version", "meta", "supersede", "version"), !o.member("version").absent()
	if !hasVersion {
		o.set("version", Encode(standInVersion))
	}
	r := a.readRelease(o, namespace, maxReleaseBytes, port)
	switch processes := o.member("processes"); {
	case processes.failed() || o.report.truncated():
	case r.HasTooManyVariables():
		o.member("envs").fail("may have at most %d variables, since each of the %d processes lists them all", maxEnvReferences/len(r.Processes), len(r.Processes))
	case len(r.Request()) > maxStoredBytes:
		processes.fail("and the names in envs come to over %d KiB as the history keeps them; make them smaller", maxStoredBytes>>10)
	}
	sent["envs"] = Encode(withoutValues(r.Envs))
	if r.Sent = Encode(sent); !hasVersion {
		return r.WithVersion("")
	}
	return r
}

// HasTooManyVariables reports whether its Deployments would be too large together.
func (r Release) HasTooManyVariables() bool { return len(r.Envs)*len(r.Processes) > maxEnvReferences }

// ReadStoredRelease reads what Request has returned, in this podsvc or an earlier one. That may read as
// a little larger than what was sent, so its limits are only there to stop a damaged one from filling memory.
func ReadStoredRelease(namespace string, body []byte) (Release, error) {
	r, err := read(namespace, body, func(o *object) Release { return AllowAll.readRelease(o, namespace, 2*maxReleaseBytes, nil) })
	r.Canary, r.Verify = nil, nil
	return r, err
}

func (a Allowed) readRelease(o *object, namespace string, maxBytes int, port json.RawMessage) Release {
	version, envs := readVersion(o.get("version")), o.get("envs").object()
	r := Release{
		Namespace: namespace, Version: version, Envs: readEnvs(envs),
		WatchSeconds: o.get("watch_seconds").optionalInteger(0, maxWait), Prune: o.get("prune").boolean(false),
		Supersede: o.get("supersede").boolean(false),
	}
	// The parts need not read the variables again, but for the one that gives a probe its port.
	if port == nil {
		port = envs.members[PortVariable]
	}
	o.set("envs", Encode(map[string]json.RawMessage{PortVariable: port}))
	if appType := o.member("app_type"); !appType.absent() {
		appType.fail("is not a field of a release: the keys of processes name its types")
	}
	processes, command, verify, canary := o.get("processes"), o.get("release_command"), o.get("verify_command"), o.get("canary")
	r.Processes = a.readProcesses(o, processes, namespace, maxBytes)
	r.Command, r.Verify = a.readCommandOf(r, o, command, CommandType), a.readCommandOf(r, o, verify, VerifyType)
	r.Canary = readCanary(r, o, canary)
	if len(r.Processes) == 0 {
		// Only a process asks for the fields at the top, which would all count as unknown without one.
		o.keys = nil
	} else if !processes.failed() {
		a.checkTop(o, r.Processes[0])
		r.Image = cmp.Or(o.member("image").scalarText(), r.Processes[0].Image)
	}
	return r
}

// checkTop reports the wrong fields at the top that the first process replaces, since it may be that no other reads them.
func (a Allowed) checkTop(top *object, process Workload) {
	first := top.member("processes").object().member(process.AppType).object()
	for _, key := range top.known {
		if first.member(key).isNull() || top.member(key).empty() {
			continue
		}
		// In a trial, the process has only that field. Only the field's own errors count.
		trial := value{report: &report{}, memo: top.memo}
		only := split{members: map[string][]byte{key: top.members[key], "envs": top.members["envs"]}}
		reader{deploy, a}.readPart(&object{value: trial, split: only}, trial.at(first.path, nil).object(), process.Namespace, process.AppType)
		for _, wrong := range trial.report.errors {
			if rest, own := strings.CutPrefix(wrong.Field, key); own && (rest == "" || rest[0] == '.' || rest[0] == '[') {
				top.report.add(wrong.Field, "%s", wrong.Message)
			}
		}
	}
}

// readProcesses returns the processes in the order of their names. One that is null takes all from the top.
// It stops as soon as they are too large, so that a refusal does not cost a copy for each.
func (a Allowed) readProcesses(top *object, v value, namespace string, maxBytes int) (processes []Workload) {
	o := v.object()
	if len(o.keys) == 0 || len(o.keys) > maxProcesses {
		v.fail(`must name 1 to %d process types, as in {"web": {"args": ["./serve"]}}`, maxProcesses)
		return nil
	}
	size := 0
	for _, name := range o.keys {
		process := o.member(name)
		if !isDNSLabel(name) {
			process.fail("is not a valid process type: it " + dnsLabelRule)
		}
		w := reader{deploy, a}.readPart(top, process.object(), namespace, name)
		processes, size = append(processes, w), size+len(Encode(w))
		if size > maxBytes {
			v.fail("come to over %d KiB with the fields that each takes from the top; make those smaller", maxBytes>>10)
			break
		}
	}
	return processes
}

const needsCommand = "needs a command or args of its own"

// readCommandOf reads the release command or the verify command, whose pod has this type. It returns nil if there is none.
func (a Allowed) readCommandOf(r Release, top *object, v value, appType string) *Workload {
	if v.empty() {
		return nil
	}
	o := v.object()
	o.notInherited = []string{"command", "args", "restartPolicy", "name"}
	if from := o.member("from"); !from.absent() {
		from.fail("is not a field of a %s command, which has the release's own configuration", appType)
	}
	w := reader{run, a}.readPart(top, o, r.Namespace, appType)
	if len(w.Command)+len(w.Args) == 0 {
		v.fail(needsCommand)
	}
	if r.Process(appType) != nil {
		top.member("processes").object().member(appType).fail("is the type of the %s command's pod; give this process another name", appType)
	}
	return &w
}

// readPart reads a process or a command, with the fields at the top for its defaults.
func (r reader) readPart(top, o *object, namespace, appType string) Workload {
	for _, key := range topOnly() {
		if field := o.take(key); !field.isNull() {
			field.fail("can stand only at the top of a release")
		}
	}
	if stated := o.take("app_type"); !stated.absent() && stated.scalarText() != appType {
		stated.fail("must be left out: the type is %q", shownKey(appType))
	}
	if remove := o.take("remove"); remove.boolean(false) {
		remove.fail("needs a release with a base, from which to take the process out")
	}
	readAppType(o.at(o.path, Encode(appType)), namespace) // This blames the key, and not a field that the caller has not sent.

	o.parent = top
	w := Workload{Namespace: namespace, AppType: appType}
	if r.endpoint == deploy && readSchedule(o, &w) {
		r.endpoint, o.notInherited = scheduled, []string{"restartPolicy"}
	}
	w = r.readFields(o, w)
	o.refuseUnknown()
	w.Envs, w.WatchSeconds, w.Supersede = nil, 0, false
	return w
}

// ReadRollback reads a request to go back to an earlier release. An empty body leaves the choice to podsvc.
func ReadRollback(namespace string, body []byte) (Rollback, error) {
	return read(namespace, orEmptyObject(body), func(o *object) Rollback {
		r := Rollback{
			Namespace: namespace, WatchSeconds: o.get("watch_seconds").integer(0, maxWait, 0), Prune: o.get("prune").boolean(false),
			Supersede: o.get("supersede").boolean(false), Timeout: o.get("deploy_timeout").integer(1, maxWait, 0),
			IfVersion: readOptionalVersion(o.get("if_version")),
		}
		if to := o.get("to"); !to.isNull() {
			r.To = readVersion(to)
		}
		return r
	})
}
