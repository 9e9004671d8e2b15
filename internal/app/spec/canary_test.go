package spec

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestAReleaseHasACanaryUnlessItHasNoWatch(t *testing.T) {
	for members, want := range map[string]struct {
		canary    *Canary
		isDefault bool
	}{
		`"canary": null`:                            {&Canary{Pods: 1}, true},
		`"watch_seconds": 8`:                        {&Canary{Pods: 1}, true},
		`"watch_seconds": 0`:                        {nil, false},
		`"watch_seconds": 0, "canary": {"pods": 1}`: {&Canary{Pods: 1}, false},
		`"canary": {"pods": 0}`:                     {&Canary{}, false},
		`"canary": {"pods": "3", "seconds": 0}`:     {&Canary{Pods: 3, Seconds: new(int32(0))}, false},
	} {
		r := must(readRelease(`"processes": {"web": {}}, ` + members))
		wantEqual(t, want.canary, r.Canary)
		wantEqual(t, want.isDefault, r.HasDefaultCanary())
	}
}

func TestACanaryKnowsWhichTypesStateMaxRestarts(t *testing.T) {
	own := must(readRelease(`"processes": {"web": {"max_restarts": 2}, "worker": null}`))
	wantEqual(t, []string{"web"}, own.Canary.StateMaxRestarts)
	atTheTop := must(readRelease(`"max_restarts": 2, "processes": {"web": {}, "worker": null, "clock": {"max_restarts": ""}}`))
	wantEqual(t, []string{"web", "worker"}, atTheTop.Canary.StateMaxRestarts)
}

func TestAVerifyCommandIsARunWithTheReleasesSettings(t *testing.T) {
	verify := must(readRelease(`"command": ["serve"], "memory": "1G", "routable": true, "envs": {"PORT": 80}, "processes": {"web": {}},
		"verify_command": {"image": "curl:1", "args": ["check"], "run_timeout": 9}`)).Verify
	wantEqual(t, []string{VerifyType, "curl:1", "1Gi"}, []string{verify.AppType, verify.Image, verify.Resources.Limits.Memory().String()})
	wantEqual(t, [][]string{nil, {"check"}}, [][]string{verify.Command, verify.Args})
	wantEqual(t, true, verify.RestartPolicy == corev1.RestartPolicyNever && verify.Probes == Probes{} && verify.RunTimeout == 9)
}

func TestACanaryAndAVerifyCommandAreNeitherContentNorInTheHistory(t *testing.T) {
	plain := must(readRelease(`"processes": {"web": {}}`))
	tried := must(readRelease(`"processes": {"web": {}}, "canary": {"pods": 2}, "verify_command": {"args": ["check"]}`))
	wantEqual(t, "", tried.Difference(plain))
	wantEqual(t, string(plain.Request()), string(tried.Request()))
	stored := must(ReadStoredRelease("shop", []byte(`{"version": "v8", "image": "a", "processes": {"web": {}}, "verify_command": {"args": ["check"]}}`)))
	wantEqual(t, true, stored.Canary == nil && stored.Verify == nil)
}

func TestAWrongCanaryOrVerifyCommandIsNamed(t *testing.T) {
	for members, want := range map[string][]string{
		`"processes": {"web": {}}, "canary": true`:                                         {"canary"},
		`"processes": {"web": {}}, "canary": {"pods": -1, "seconds": "long", "pod": 1}`:    {"canary.pods", "canary.seconds", "canary.pod"},
		`"processes": {"web": {"canary": {"pods": 1}, "verify_command": {"args": ["a"]}}}`: {"processes.web.canary", "processes.web.verify_command"},
		`"processes": {"web": {}}, "args": ["serve"], "verify_command": {"cpu": 1}`:        {"verify_command"},
		`"processes": {"web": {}}, "verify_command": {"args": ["a"], "from": "web"}`:       {"verify_command.from"},
		`"processes": {"verify": {}}, "verify_command": {"args": ["a"]}`:                   {"processes.verify"},
	} {
		_, err := readRelease(members)
		wantFields(t, err, want...)
	}
}
