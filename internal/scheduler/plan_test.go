package scheduler

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/internal/app/spec"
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
