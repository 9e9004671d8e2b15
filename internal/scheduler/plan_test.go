package scheduler

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/scheduler/rights"
)

func TestANewDefaultLeavesARequestsFingerprintAsItWas(t *testing.T) {
	deploy := func(members string) spec.Workload {
		w, err := spec.AllowNone.ReadDeploy("shop", []byte(`{"image": "shop:1", "version": "v1", "app_type": "web"`+members+`}`))
		if err != nil {
			t.Fatal(err)
		}
		return w
	}
	stated, unstated := PlanDeploy(deploy(`, "watch_seconds": 0`)), PlanDeploy(deploy(""))
	if bytes.Equal(stated.Input, unstated.Input) || !bytes.Equal(stated.Fingerprinted, unstated.Input) {
		t.Errorf("a deploy with no watch has the fingerprint of %s", stated.Fingerprinted)
	}

	scale, err := spec.ReadScale("shop", []byte(`{"app_type": "web", "replicas": 0}`))
	const before = `{"namespace":"shop","app_type":"web","replicas":0,"patience":{"timeout":120,"max_restarts":2,` +
		`"grace":{"image_pull":60,"unschedulable":60,"config":35,"quota":15}},"ignore_stuck":true}`
	if got := PlanScale(scale).Fingerprinted; err != nil || string(got) != before {
		t.Errorf("a scale to 0 has the fingerprint of %s: %v", got, err)
	}
}

// This is how a podsvc with no drain and no canary has encoded the process of these requests.
const (
	routableWeb     = `"image": "shop:1", "version": "v1", "routable": true`
	routableWebThen = `{"namespace":"shop","image":"shop:1","version":"v1","app_type":"web","restart_policy":"Always","termination_grace":30,` +
		`"rollback":true,"min_ready":5,"run_timeout":1200,"patience":{"timeout":120,"max_restarts":2,` +
		`"grace":{"image_pull":60,"unschedulable":60,"config":35,"quota":15}}}`
)

func TestOnlyAStatedDrainOrStrategyChangesADeploysFingerprint(t *testing.T) {
	for members, same := range map[string]bool{
		``: true, `, "strategy": "rolling"`: true, `, "strategy": "recreate"`: false, `, "drain_seconds": 5`: false, `, "drain_seconds": 0`: false,
	} {
		w, err := spec.AllowNone.ReadDeploy("shop", []byte(`{"app_type": "web", `+routableWeb+members+`}`))
		if got := PlanDeploy(w).Fingerprinted; err != nil || (string(got) == routableWebThen) != same {
			t.Errorf("with %q, the fingerprint is of %s: %v", members, got, err)
		}
	}
}

func TestOnlyWhatAReleaseStatesChangesItsFingerprint(t *testing.T) {
	const then = `{"namespace":"shop","version":"v1","image":"shop:1","processes":[` + routableWebThen + `]}`
	for members, same := range map[string]bool{
		``: true, `, "canary": {"pods": 1}`: true, `, "canary": {"pods": 0}`: false, `, "canary": {"seconds": 30}`: false,
		`, "verify_command": {"args": ["check"]}`: false, `, "drain_seconds": 5`: false,
		`, "meta": {"try": 2}`: true, `, "base": null, "env_from": []`: true, `, "if_version": "v0"`: false,
	} {
		r, err := spec.AllowNone.ReadRelease("shop", []byte(`{"processes": {"web": {}}, `+routableWeb+members+`}`))
		if err != nil {
			t.Fatal(err)
		}
		s := PlanRelease(r)
		if (string(s.Fingerprinted) == then) != same {
			t.Errorf("with %q, the fingerprint is of %s", members, s.Fingerprinted)
		}
		if !bytes.Contains(s.Input, []byte(`"drain":5`)) || !bytes.Contains(s.Input, []byte(`"canary":`)) || r.Processes[0].Drain != 5 {
			t.Errorf("with %q, the job lacks a default: %s", members, s.Input)
		}
		if slices.Contains(s.Rights, rights.CreatePods) != (r.Verify != nil) {
			t.Errorf("with %q, it takes the rights %q", members, s.Rights)
		}
	}
}

func TestARollbackKeepsItsFingerprint(t *testing.T) {
	r, err := spec.ReadRollback("shop", []byte(`{"to": "v1", "prune": true, "meta": {"try": 2}}`))
	if s := PlanRollback(r); err != nil || s.Fingerprinted != nil || string(s.Input) != `{"namespace":"shop","to":"v1","prune":true}` {
		t.Errorf("it has the fingerprint of %s%s: %v", s.Fingerprinted, s.Input, err)
	}
}

func TestAJobShowsItsCommandAndCutsALongOne(t *testing.T) {
	short := PlanRun(spec.Workload{Content: spec.Content{Command: []string{"sh", "-c"}, Args: []string{"echo hello"}}}).Command
	if !slices.Equal(short, []string{"sh", "-c", "echo hello"}) {
		t.Errorf("the command is %q", short)
	}
	long := PlanRun(spec.Workload{Content: spec.Content{Command: []string{"echo", strings.Repeat("é", 1000), "more"}}}).Command
	if !slices.Equal(long, []string{"echo", strings.Repeat("é", 247) + "…"}) {
		t.Errorf("the long command is %q", long)
	}
	if many := PlanRun(spec.Workload{Content: spec.Content{Args: make([]string, 10_000)}}).Command; len(many) > 501 {
		t.Errorf("%d empty words are kept", len(many))
	}
}
