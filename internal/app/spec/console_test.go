package spec

import (
	"strings"
	"testing"
)

func TestAConsoleHasDefaultsOfItsOwn(t *testing.T) {
	type settings struct {
		timeout    int32
		grace      int64
		stdin, tty bool
	}
	for fields, want := range map[string]settings{
		`"tty": false, "stdin": true`: {1200, 30, true, false},
		`"tty": true, "stdin": true`:  {28800, 5, false, true},
		`"tty": true, "run_timeout": 1200, "pod_termination_grace_period_seconds": 30`: {1200, 30, false, true},
		`"tty": true, "pod_termination_grace_period_each": {"run": 9}`:                 {28800, 9, false, true},
	} {
		w, err := AllowNone.ReadRun("shop", []byte(`{"from": "web", "command": ["sh"], `+fields+"}"))
		if got := (settings{w.RunTimeout, w.TerminationGrace, w.Stdin, w.TTY}); err != nil || got != want {
			t.Errorf("%s: got %+v and %v", fields, got, err)
		}
		if strings.Contains(string(Encode(w)), "tty") != want.tty {
			t.Errorf("%s: only a console's fingerprint may have the field: %s", fields, Encode(w))
		}
	}
}

func TestAConsoleIsARunWithACommand(t *testing.T) {
	body := []byte(`{"image": "shop:v1", "version": "v1", "app_type": "web", "args": ["sh"], "tty": true}`)
	for want, read := range map[string]func(string, []byte) (Workload, error){`needs "command"`: AllowNone.ReadRun, "only for a run": AllowNone.ReadDeploy} {
		if _, err := read("shop", body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}
