package spec

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const baseRelease = `"envs": {"A": "own", "B": "own", "PORT": 8000}, "memory": "1G", "replicas": 2, "release_summary": "coupons", "watch_seconds": 9, "prune": true,
	"rollback": false, "canary": {"pods": 2}, "deploy_timeout": 7, "strategy": "rolling", "deploy_batches": 3, "min_ready_seconds": 4, "meta": {"user": "ann"},
	"release_command": {"args": ["migrate"]}, "verify_command": {"args": ["check"]},
	"processes": {"web": {"routable": true, "replicas": 3, "max_restarts": 0, "memory": "2G"}, "worker": null}`

func changesOf(members string) (Release, error) {
	return AllowAll.ReadRelease("shop", []byte(`{"base": "current", `+members+`}`))
}

func newBase() Base {
	r := must(readRelease(baseRelease))
	return NewBase(r.Sent, r.Envs)
}

func merged(members string, config map[string]string) (Release, error) {
	return AllowAll.Merge("shop", newBase(), must(changesOf(members)).Changes, config)
}

func TestABaseGivesItsContentAndCommandsButNotWhatSteeredItsJob(t *testing.T) {
	base := newBase()
	wantEqual(t, 7, must(AllowAll.Merge("shop", base, nil, nil)).Options().WaitLimits.Timeout)
	base.DropWaitLimits()
	want := must(AllowAll.ReadRelease("shop", []byte(`{"image": "shop:v8", "envs": {"A": "own", "B": "own", "PORT": "8000"}, "memory": "1G",
		"strategy": "rolling", "deploy_batches": 3, "min_ready_seconds": 4, "release_command": {"args": ["migrate"]}, "verify_command": {"args": ["check"]},
		"processes": {"web": {"memory": "2G", "routable": true}, "worker": null}}`)))
	wantEqual(t, string(Encode(want)), string(Encode(must(AllowAll.Merge("shop", base, nil, nil)))))
}

func TestAChangeAtTheTopReachesOnlyTheProcessesWithNoneOfTheirOwn(t *testing.T) {
	r := must(merged(`"image": "shop:9", "memory": "3G", "envs": {"A": null, "C": 1.10, "ABSENT": null}, "release_command": null`, nil))
	web, worker := r.Processes[0], r.Processes[1]
	wantEqual(t, []string{"shop:9", "shop:9", "2Gi", "3Gi"}, []string{web.Image, r.Verify.Image, web.Resources.Limits.Memory().String(), worker.Resources.Limits.Memory().String()})
	wantEqual(t, map[string]string{"B": "own", "C": "1.10", "PORT": "8000"}, r.Envs)
	wantEqual(t, true, r.Command == nil && !strings.Contains(string(r.Sent), "own"))
	wantEqual(t, []string{"cron", "web"}, must(merged(`"processes": {"worker": {"remove": true}, "cron": null}`, nil)).Types())
}

func TestChangesThatAreWrongWithAnyBaseAreRefusedAtOnce(t *testing.T) {
	for members, want := range map[string][]string{
		`"memory": "lots"`:         {"memory"},
		`"imge": "shop:9"`:         {"imge"},
		`"imge": null`:             {"imge"},
		`"version": "V 9"`:         {"version"},
		`"if_version": "V 9"`:      {"if_version"},
		`"envs": {"1A": "b"}`:      {"envs.1A"},
		`"envs": ["A"]`:            {"envs"},
		`"processes": ["web"]`:     {"processes"},
		`"processes": null`:        {"processes"},
		`"processes": {"Web": {}}`: {"processes.Web"},
		`"processes": {"web": {"replcas": 2, "base": "a"}}`:       {"processes.web.base", "processes.web.replcas"},
		`"processes": {"web": {"remove": "perhaps"}}`:             {"processes.web.remove"},
		`"release_command": {"cpu": "x"}`:                         {"release_command.cpu"},
		`"watch_seconds": -1`:                                     {"watch_seconds"},
		`"meta": {"": "a"}`:                                       {`meta.""`},
		`"image": "a", "image": "b"`:                              {"image"},
		`"envs": {"A": 1, "A": 2}`:                                {"envs.A"},
		`"processes": {"web": {"cpu": 1, "cpu": 2}}`:              {"processes.web.cpu"},
		`"volumes": [{"path": "/a", "path": "/b", "claim": "c"}]`: {"volumes[0].path"},
		`"processes": {"web": {"healthcheck": {"livenessProbe": {"tcpSocket": {"port": 1, "port": 2}}}}}`: {"processes.web.healthcheck.livenessProbe.tcpSocket.port"},
	} {
		t.Run(members, func(t *testing.T) { wantFields(t, second(changesOf(members)), want...) })
	}
	wantFields(t, second(AllowNone.ReadRelease("shop", []byte(`{"base": "v1", "env_from": [{"secret": "vault"}]}`))), "env_from")
	wantFields(t, second(AllowNone.ReadRelease("shop", []byte(`{"base": "V 1"}`))), "base")
	wantFields(t, second(readRelease(`"processes": {"web": {"remove": true}}`)), "processes.web.remove")
}

func TestChangesThatSomeBaseCouldTakeAreJudgedWithTheirOwn(t *testing.T) {
	for members, want := range map[string][]string{
		`"image": null`: {"image"},
		`"envs": {"PORT": null}, "healthcheck": {"livenessProbe": {"tcpSocket": {}}}`: {"healthcheck.livenessProbe.tcpSocket.port"},
		`"release_command": {"args": null, "cpu": 1}`:                                 {"release_command"},
		`"processes": {"cron": {"remove": true}}`:                                     {"processes.cron"},
		`"processes": {"web": {"remove": true}, "worker": {"remove": true}}`:          {"processes"},
		`"processes": {"release": {}}`:                                                {"processes.release"},
	} {
		t.Run(members, func(t *testing.T) { wantFields(t, second(merged(members, nil)), want...) })
	}
}

func TestNoChangeIsRefusedAtOnceThatItsBaseWouldTake(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 5 {
			members := strings.Join(append(anyFields(t), `"processes": {"web": {`+strings.Join(anyFields(t), ",")+`}}`), ",")
			if _, err := AllowAll.Merge("shop", newBase(), []byte("{"+members+"}"), nil); err == nil {
				wantEqual(t, nil, second(changesOf(members)))
			}
		}
	})
}

func TestMergesCannotHeapUpWithoutEnd(t *testing.T) {
	large, envs := strings.Repeat("x", 100<<10), map[string]string{}
	for n := range 5 {
		envs[fmt.Sprint("A", n)] = large
	}
	base := NewBase(must(readRelease(`"processes": {"web": {}}`)).Sent, envs)
	must(AllowAll.Merge("shop", base, nil, nil))
	wantFields(t, second(AllowAll.Merge("shop", base, json.RawMessage(`{"envs": {"B": "`+large+`"}}`), nil)), "envs")
}

func TestTheConfigsPortIsThatOfTheProbes(t *testing.T) {
	const probed = `"processes": {"web": {"healthcheck": {"readinessProbe": {"tcpSocket": {}}}}}`
	port := func(r Release) int { return r.Processes[0].Probes.Readiness.TCPSocket.Port.IntValue() }
	config := map[string]string{"PORT": "9000"}
	wantEqual(t, []int{8000, 9000}, []int{port(must(merged(`"cpu": 1`, nil))), port(must(merged(`"cpu": 1`, config)))})

	lacking := must(AllowAll.ReadReleaseLackingPort("shop", []byte(`{"image": "a", "envs": {"A": "b"}, `+probed+`}`)))
	r, differs, err := AllowAll.WithPortOf(lacking, config)
	wantEqual(t, []any{9000, true, nil, map[string]string{"A": "b"}}, []any{port(r), differs, err, r.Envs})
	for _, config := range []map[string]string{nil, {"PORT": "hunter2"}} {
		if _, _, err = AllowAll.WithPortOf(lacking, config); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("with the config %q: %v", config, err)
		}
	}
	if _, differs, _ = AllowAll.WithPortOf(must(readRelease(baseRelease)), map[string]string{"A": "b"}); differs {
		t.Error("a config with no PORT makes a difference")
	}
}

func TestAReleaseWithNoVersionIsGivenOneInAllItsParts(t *testing.T) {
	versions := func(r Release) []string {
		return []string{r.Version, r.Processes[1].Version, r.Command.Version, r.Verify.Version}
	}
	r := must(AllowAll.ReadRelease("shop", []byte(`{"image": "shop:v8", `+baseRelease+`}`)))
	wantEqual(t, string(Encode(must(readRelease(baseRelease)))), string(Encode(r.WithVersion("v8"))))
	wantEqual(t, []string{"", "", "", ""}, versions(r))
}

func TestTheConfigIsLaidOverTheEnvsAndBothAreKept(t *testing.T) {
	own := Release{Envs: map[string]string{"A": "own", "B": "own"}}
	wantEqual(t, Release{Envs: map[string]string{"A": "own", "B": "set", "C": "set"}, Config: []string{"B", "C"}, Overridden: map[string]string{"B": "own"}},
		own.WithConfig(map[string]string{"B": "set", "C": "set"}))
	wantEqual(t, Release{Envs: map[string]string{"A": "own", "B": "own"}}, own.WithConfig(nil))
	wantEqual(t, []string{}, own.WithConfig(map[string]string{}).Config)
}

func TestEnvFromNamesOneSecretOrConfigMapEach(t *testing.T) {
	w := deployed(t, `"env_from": [{"secret": "vault"}, {"config_map": "flags"}]`)
	wantEqual(t, []EnvSource{{Secret: "vault"}, {ConfigMap: "flags"}}, w.EnvFrom)
	wantEqual(t, AllowEnvFrom, w.Guarded())
	for source, want := range map[string]string{
		`{}`: "env_from[0]", `{"secret": "a", "config_map": "b"}`: "env_from[0]", `{"secret": "A B"}`: "env_from[0].secret", `{"secret": "a", "prefix": "B"}`: "env_from[0].prefix",
	} {
		wantFields(t, second(AllowAll.ReadDeploy("shop", request(`"env_from": [`+source+`]`))), want)
	}
	wantFields(t, second((AllowAll&^AllowEnvFrom).ReadDeploy("shop", request(`"env_from": [{"secret": "vault"}]`))), "env_from")
}
