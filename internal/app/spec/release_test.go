package spec

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
)

func readRelease(members string) (Release, error) {
	return AllowAll.ReadRelease("shop", []byte(`{"version": "v8", "image": "shop:v8", `+members+`}`))
}

func TestAProcessTakesFromTheTopWhatItDoesNotReplaceWhole(t *testing.T) {
	r := must(readRelease(`"command": ["sh", "-c"], "args": ["top"], "envs": {"PORT": 8000}, "memory": {"worker": "1G"}, "restartPolicy": "Always",
		"labels": {"team": "a", "tier": "b"}, "release_command": {"args": ["migrate"], "run_timeout": 9},
		"processes": {"worker": null, "web": {"image": "web:v8", "args": ["serve"], "labels": {"tier": "c"}, "routable": true, "replicas": 3}}`))
	web, worker := r.Processes[0], r.Processes[1]
	wantEqual(t, []string{"web", "worker"}, r.Types())
	wantEqual(t, []string{"shop:v8", "web:v8", "shop:v8", "shop:v8"}, []string{r.Image, web.Image, worker.Image, r.Command.Image})
	wantEqual(t, [][]string{{"sh", "-c"}, {"serve"}, {"top"}, nil, {"migrate"}}, [][]string{web.Command, web.Args, worker.Args, r.Command.Command, r.Command.Args})
	wantEqual(t, map[string]string{"tier": "c"}, web.Labels)
	wantEqual(t, 8000, web.Probes.Readiness.TCPSocket.Port.IntValue())
	wantEqual(t, "1Gi", worker.Resources.Limits.Memory().String())
	wantEqual(t, true, web.Envs == nil && r.Envs["PORT"] == "8000" && r.WatchSeconds == nil && r.Command.AppType == CommandType && r.Command.RunTimeout == 9)
}

func TestAReleasesErrorsNameTheirPath(t *testing.T) {
	for members, want := range map[string][]string{
		`"processes": {"web": {"memory": "lots", "envs": {"A": "b"}}}`: {"processes.web.envs", "processes.web.memory"},
		`"memory": "lots", "processes": {"web": {}, "worker": {}}`:     {"memory"},
		`"memory": "lots", "processes": {"web": {"memory": "1G"}}`:     {"memory"},
		`"memory": "1G"`:                                                    {"processes"},
		`"processes": ["web"]`:                                              {"processes"},
		`"processes": {"Web": {}, "cron": "./run"}`:                         {"processes.Web", "processes.cron"},
		`"processes": {"web": {"replcas": 2, "app_type": "x"}}`:             {"processes.web.app_type", "processes.web.replcas"},
		`"processes": {"web": {"from": "cron"}}, "prun": true`:              {"processes.web.from", "prun"},
		`"processes": {"web": {}}, "app_type": "web"`:                       {"app_type"},
		`"processes": {"web": {}}, "release_command": {"cpu": "x"}`:         {"release_command.cpu", "release_command"},
		`"processes": {"release": {}}, "release_command": {"args": ["go"]}`: {"processes.release"},
		`"processes": {"` + strings.Repeat("x", 60) + `": {}}`:              {"processes." + strings.Repeat("x", 60)},
		`"processes": {"a": {}, "b": {}, "c": {}, "d": {}, "e": {}}, "args": ["` + strings.Repeat("x", 110_000) + `"]`: {"processes"},
	} {
		_, err := readRelease(members)
		wantFields(t, err, want...)
	}
	var many []string
	for n := range maxProcesses + 1 {
		many = append(many, fmt.Sprintf(`"t%d": {}`, n))
	}
	must(readRelease(`"processes": {` + strings.Join(many[1:], ",") + `}`))
	_, err := readRelease(`"processes": {` + strings.Join(many, ",") + `}`)
	wantFields(t, err, "processes")
}

const everyReleaseField = `"envs": {"PORT": 8000, "PASSWORD": "hunter2"}, "release_summary": "coupons", "processes": {"plain": {}, "slug": {"build_type": "buildpack", "routable": true},
	"web": {"image": "web:v8", "replicas": 0, "command": ["a", "$(PORT)"], "args": [""], "set_pod_ip": true, "memory": "1.5M/1G", "cpu": "0.0015/2",
	"tags": {"pool": ""}, "labels": {"a": "b"}, "annotations": {"c": "<d>"}, "image_pull_policy": "Never", "image_pull_secret_name": "pull",
	"healthcheck": {"livenessProbe": {"httpGet": {"path": "/", "httpHeaders": [{"name": "Host", "value": "x"}]}}, "readinessProbe": {"grpc": {}, "initialDelaySeconds": 0},
		"startupProbe": {"exec": {"command": ["true"]}, "terminationGracePeriodSeconds": 3}},
	"pod_termination_grace_period_seconds": 0, "lifecycle_post_start": "a", "lifecycle_pre_stop": "b", "restricted": true, "run_as_user": 7,
	"volumes": [{"path": "/a", "claim": "c", "read_only": true, "sub_path": "s"}, {"path": "/b", "empty_dir": true}], "service_account": "app",
	"tolerations": [{"key": "k", "value": "v", "effect": "NoExecute", "tolerationSeconds": 0}], "deploy_batches": 2,
	"deployment_revision_history_limit": 0, "min_ready_seconds": 7, "deploy_timeout": 9, "max_restarts": 0, "grace": {"quota": 0}},
	"worker": {"healthcheck": {"readinessProbe": {"tcpSocket": {}, "initialDelaySeconds": 0}}}}`

func TestAReleasesRequestReadsAsThatReleaseWithoutItsEnvValues(t *testing.T) {
	r := must(readRelease(everyReleaseField))
	again := must(ReadStoredRelease("shop", r.Request()))
	r.Envs, r.Canary, r.Sent = map[string]string{"PORT": "", "PASSWORD": ""}, nil, nil
	if !equality.Semantic.DeepEqual(r, again) || strings.Contains(string(r.Request()), "hunter2") {
		t.Errorf("%s reads as\n%+v, want\n%+v", r.Request(), again, r)
	}
}

func TestOnlyWhatShapesThePodsIsAReleasesContent(t *testing.T) {
	first := must(readRelease(`"envs": {"A": "b"}, "processes": {"web": {}}`))
	for members, want := range map[string]string{
		`"envs": {"A": "b"}, "processes": {"web": {"replicas": 9, "deploy_timeout": 1, "max_restarts": 0}}, "rollback": false, "prune": true,
			"release_summary": "again", "release_command": {"args": ["go"]}`: "",
		`"envs": {"A": "b"}, "processes": {"web": {"cpu": 1}}`:       "other settings for web (cpu)",
		`"envs": {"A": "b"}, "processes": {"web": {}, "worker": {}}`: "other process types",
		`"processes": {"web": {}}`:                                   "other env names",
	} {
		wantEqual(t, want, must(readRelease(members)).Difference(first))
	}
}

func TestARollbackNeedsNoBody(t *testing.T) {
	wantEqual(t, Rollback{Namespace: "shop"}, must(ReadRollback("shop", nil)))
	_, err := ReadRollback("shop", []byte(`{"to": "V 5", "deploy_timeout": 0, "envs": {}}`))
	wantFields(t, err, "deploy_timeout", "to", "envs")
	_, err = ReadRollback("shop", []byte(`{"to": ""}`))
	wantFields(t, err, "to")
}

// processes returns the members of so many process types that state nothing.
func processes(count int) string {
	var members []string
	for n := range count {
		members = append(members, fmt.Sprintf(`"t%d":{}`, n))
	}
	return strings.Join(members, ",")
}
