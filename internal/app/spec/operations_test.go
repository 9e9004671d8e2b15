package spec

import (
	"testing"

	"github.com/podsvc/podsvc/internal/judge"
)

func TestTerminate(t *testing.T) {
	for body, want := range map[string]Terminate{
		`{"app_type": "web", "all": false}`:                        {Namespace: "shop", AppType: "web"},
		`{"all": "true", "ignore_stuck": true, "supersede": true}`: {Namespace: "shop", All: true, IgnoreStuck: true, Supersede: true},
	} {
		wantEqual(t, want, must(ReadTerminate("shop", []byte(body))))
	}
	for body, field := range map[string]string{
		``: "app_type", "\uFEFF\n": "app_type", `{}`: "app_type", `{"all": false, "app_type": ""}`: "app_type",
		`{"all": true, "app_type": "web"}`: "all", `{"all": "web"}`: "all", `{"all": true, "type": "web"}`: "type",
	} {
		_, err := ReadTerminate("shop", []byte(body))
		wantFields(t, err, field)
	}
}

func TestOnlyAScaleToZeroFailsOnAStuckPodUnasked(t *testing.T) {
	for fields, ignores := range map[string]bool{
		`"replicas": 0`: false, `"replicas": 0, "ignore_stuck": null`: false, `"replicas": 0, "ignore_stuck": true`: true,
		`"replicas": 1`: true, `"replicas": 1, "ignore_stuck": false`: false,
	} {
		if must(ReadScale("shop", []byte(`{"app_type": "web", `+fields+`}`))).IgnoresStuck() != ignores {
			t.Errorf("with %s, ignoring a stuck pod should be %t", fields, ignores)
		}
	}
}

func TestScale(t *testing.T) {
	want := Scale{Namespace: "shop", AppType: "web", WaitLimits: judge.DefaultWaitLimits(), IgnoreStuck: true, FailOnStuck: true}
	wantEqual(t, want, must(ReadScale("shop", []byte(`{"app_type": "web", "replicas": 0}`))))

	want.FailOnStuck = false
	want.Replicas, want.IgnoreStuck, want.Supersede, want.WaitLimits.Grace.Quota = 3, false, true, 1
	wantEqual(t, want, must(ReadScale("shop",
		[]byte(`{"app_type": "web", "replicas": "3", "ignore_stuck": false, "supersede": true, "grace": {"quota": 1}}`))))

	_, err := ReadScale("shop", []byte(`{}`))
	wantFields(t, err, "app_type", "replicas")
}

func TestRestart(t *testing.T) {
	want := Restart{Namespace: "shop", AppType: "web", WaitLimits: judge.DefaultWaitLimits(), Supersede: true}
	want.WaitLimits.Timeout = 9
	wantEqual(t, want, must(ReadRestart("shop", []byte(`{"app_type": "web", "deploy_timeout": 9, "supersede": true}`))))
}

func TestWait(t *testing.T) {
	for _, tc := range []struct {
		members          string
		terminated       bool
		desired, timeout int32
	}{
		{`"for": "ready"`, false, 1, 120},
		{`"for": "Ready", "desired": 0, "timeout": 9`, false, 0, 9},
		{`"for": "ready", "deploy_timeout": 9, "timeout": "9"`, false, 1, 9},
		{`"for": "terminated"`, true, 0, 0},
		{`"for": "terminated", "desired": 2, "deploy_timeout": 120`, true, 2, 120},
	} {
		want := Wait{
			Namespace: "shop", Terminated: tc.terminated, Labels: map[string]string{"version": "7"},
			Desired: tc.desired, WaitLimits: judge.DefaultWaitLimits(),
		}
		want.WaitLimits.Timeout = tc.timeout
		wantEqual(t, want, must(ReadWait("shop", []byte(`{"labels": {"version": 7}, `+tc.members+`}`))))
	}
	for body, field := range map[string]string{
		`{}`: "for", `{"for": "gone"}`: "for", `{"for": "ready", "labels": "type=web"}`: "labels",
		`{"for": "ready", "timeout": 1, "deploy_timeout": 2}`: "timeout",
	} {
		_, err := ReadWait("shop", []byte(body))
		wantFields(t, err, field)
	}
}
