package spec

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
	"pgregory.net/rapid"
)

// fieldValues gives, for each field of a process, values in many spellings. Each ? stands for some text.
func fieldValues() map[string][]string {
	probes := []string{
		`{"livenessProbe": {"exec": {"command": ["a?", "?"]}}}`, `{"startupProbe": {"grpc": {"service": "?"}, "failureThreshold": 9}}`,
		`{"readinessProbe": {"httpGet": {"path": "?", "scheme": "https", "httpHeaders": [{"name": "a", "value": "?"}]}, "initialDelaySeconds": 0}}`,
		`{"livenessProbe": {"tcpSocket": {}, "initialDelaySeconds": 0}, "readinessProbe": {"tcpSocket": {"port": 1}, "initialDelaySeconds": 60}}`,
		`{"livenessProbe": {"tcpSocket": {}}, "readinessProbe": {"tcpSocket": {}, "initialDelaySeconds": 0}}`,
	}
	return map[string][]string{
		"image": {`" web:1 "`, `"shop:v8"`}, "replicas": {`0`, `"3.0"`}, "command": {`["a?"]`, `[]`}, "args": {`["?", 1.10, true]`, `[""]`},
		"set_pod_ip": {`"yes"`, `0`}, "memory": {`"1.5 G"`, `0`, `"0/1e3"`, `{"web": "1P"}`}, "cpu": {`0.0015`, `"0/1000000"`, `{"cron": 1}`},
		"tags": {`{"a": " "}`}, "labels": {`{"a": " b ", "c": null}`}, "annotations": {`{"A": "?"}`, `{"controller.kubernetes.io/pod-deletion-cost": "-1e1"}`},
		"healthcheck": probes, "routable": {`true`, `false`}, "build_type": {`"Buildpack"`, `"dockerfile"`},
		"image_pull_policy": {`"never"`}, "image_pull_secret_name": {`" pull"`}, "service_account": {`"app "`}, "restricted": {`true`, `false`}, "run_as_user": {`7`},
		"pod_termination_grace_period_seconds": {`0`, `9`}, "pod_termination_grace_period_each": {`{"web": 1}`},
		"lifecycle_post_start": {`"?"`, `{"web": "?"}`, `"\u0020"`}, "lifecycle_pre_stop": {`"?"`, `1`},
		"volumes": {
			`[{"path": "/data?", "claim": "c", "sub_path": "a?"}]`, `[{"path": "/data /", "secret": "s"}, {"path": "/data", "empty_dir": 1}]`,
			`[{"path": "/a\u00a0/b/..", "config_map": "c", "read_only": "on"}]`,
		},
		"tolerations":    {`[{"operator": "exists"}]`, `[{"key": " k", "value": 1, "effect": "noexecute", "tolerationSeconds": 0}]`},
		"deploy_batches": {`0`, `2`}, "deployment_revision_history_limit": {`0`}, "min_ready_seconds": {`0`, `5`}, "deploy_timeout": {`9`},
		"max_restarts": {`0`}, "grace": {`{"quota": 0}`}, "run_timeout": {`60`},
		"drain_seconds": {`0`, `"5"`, `60`}, "strategy": {`"Recreate"`, `"rolling"`},
	}
}

func anyText(t *rapid.T) string {
	pieces := []string{" ", `\u0020`, `\u00a0`, "\u2028", `\t`, "/", "/.", "<", "$(A)", `\"`, "é", strings.Repeat("long", 300)}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 3).Draw(t, "text"), "")
}

// anyFields returns some members of a release's top or of a process.
func anyFields(t *rapid.T) (members []string) {
	values := fieldValues()
	for _, key := range rapid.SliceOfNDistinct(rapid.SampledFrom(slices.Sorted(maps.Keys(values))), 0, 12, rapid.ID).Draw(t, "keys") {
		text := rapid.SampledFrom(append(values[key], `null`, `""`)).Draw(t, key)
		members = append(members, fmt.Sprintf("%q: %s", key, strings.ReplaceAll(text, "?", anyText(t))))
	}
	return members
}

// anyProcess returns the members of a process, which may have a schedule.
func anyProcess(t *rapid.T) []string {
	members := anyFields(t)
	schedule := rapid.SampledFrom([]string{``, ``, `"schedule": "@daily"`, `"schedule": " 0  2 * * MON", "time_zone": "Asia/Tokyo"`}).Draw(t, "schedule")
	if schedule == "" {
		return members
	}
	return append(slices.DeleteFunc(members, func(member string) bool {
		return slices.Contains([]string{"replicas", "healthcheck", "drain_seconds", "routable"}, strings.Split(member, `"`)[1])
	}), schedule)
}

// asStored returns a release without what its Request leaves out.
func asStored(r Release) Release {
	r.Sent = nil
	r.Canary, r.Verify = nil, nil
	r.Command, r.WatchSeconds, r.Prune, r.Supersede, r.Processes, r.Envs = nil, nil, false, false, slices.Clone(r.Processes), maps.Clone(r.Envs)
	for name := range r.Envs {
		r.Envs[name] = ""
	}
	for i := range r.Processes {
		if r.Processes[i].Rollback = true; r.Processes[i].Schedule == "" {
			r.Processes[i].RunTimeout = DefaultRunTimeout
		}
	}
	return r
}

func TestAStoredReleaseReadsAsTheSameRelease(t *testing.T) {
	anyRelease := rapid.Custom(func(t *rapid.T) Release {
		var processes []string
		for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"cron", "web", "worker", "x"}), 1, 4, rapid.ID).Draw(t, "types") {
			processes = append(processes, fmt.Sprintf("%q: {%s}", name, strings.Join(anyProcess(t), ",")))
		}
		top := append(anyFields(t), `"version": "v8", "envs": {"PORT": " 80", "PASSWORD": "hunter2"}, "rollback": false, "release_summary": "`+anyText(t)+`"`)
		if !strings.Contains(strings.Join(top, ","), `"image":`) {
			top = append(top, `"image": "shop:v8"`)
		}
		r, err := AllowAll.ReadRelease("shop", fmt.Appendf(nil, `{%s, "processes": {%s}}`, strings.Join(top, ","), strings.Join(processes, ",")))
		if err != nil {
			t.Skip(err)
		}
		return r
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, r := range rapid.SliceOfN(anyRelease, 5, 5).Draw(t, "releases") {
			stored := r.Request()
			again, err := ReadStoredRelease("shop", stored)
			if err != nil || !equality.Semantic.DeepEqual(asStored(r), again) || strings.Contains(string(stored), "hunter2") {
				t.Fatalf("%s reads as\n%s, want\n%s: %v", stored, Encode(again), Encode(asStored(r)), err)
			}
			wantEqual(t, string(stored), string(again.Request()))
			checkReader(t, AllowAll.ReadRelease, stored)
		}
	})
}

func TestWhatProcessesShareIsStoredOnce(t *testing.T) {
	large := strings.Repeat("<", 10_000)
	r := must(readRelease(`"args": ["` + large + `"], "processes": {"a": {"args": []}, "b": {"args": ["own"]}, ` + processes(40) + `}`))
	if stored := r.Request(); len(stored) > len(large)+2000 {
		t.Errorf("it is stored in %d bytes", len(stored))
	}
}

func TestAReleaseThatCouldNotBeKeptIsRefused(t *testing.T) {
	envs := func(count int) string {
		names := map[string]int{}
		for n := range count {
			names[fmt.Sprint("A", n)] = 1
		}
		return fmt.Sprintf(`"envs": %s, "processes": {%s}`, Encode(names), processes(maxProcesses))
	}
	must(readRelease(envs(2000)))
	_, err := readRelease(envs(2001))
	wantFields(t, err, "envs")

	// Each number is stored as a string.
	_, err = readRelease(`"processes": {"web": {}}, "args": [` + strings.Repeat("0,", 100_000) + `0]`)
	wantFields(t, err, "processes")
}
