package spec

import (
	"strings"
	"testing"
)

func TestEachGuardedFieldNeedsItsOwnLeave(t *testing.T) {
	body := request(`"volumes": [{"path": "/a", "secret": "s"}], "tolerations": [{"operator": "Exists"}], "service_account": "app"`)
	_, err := must(ParseAllowed([]string{" tolerations"})).ReadDeploy("shop", body)
	if wantFields(t, err, "volumes", "service_account"); !strings.Contains(err.Error(), "--allow-fields service_account") {
		t.Errorf("the error names no flag: %v", err)
	}
	wantEqual(t, AllowAll&^AllowEnvFrom, must(AllowAll.ReadDeploy("shop", body)).Guarded())

	empty := must(AllowNone.ReadDeploy("shop", request(`"volumes": [], "tolerations": null, "service_account": "", "watch_seconds": 0`)))
	wantEqual(t, AllowNone, empty.Guarded())
	if _, err := ParseAllowed([]string{"host_paths"}); err == nil {
		t.Error("an unknown field was allowed")
	}
}

func TestWrongVolumesAndTolerationsAreNamed(t *testing.T) {
	for members, want := range map[string][]string{
		`"volumes": [{"path": "/a", "host_path": "/"}]`:                                     {"volumes[0]", "volumes[0].host_path"},
		`"volumes": [{"path": "a", "claim": "c", "secret": "s", "sub_path": "x/../.."}]`:    {"volumes[0].path", "volumes[0].sub_path", "volumes[0]"},
		`"volumes": [{"path": "/a", "claim": "c"}, {"path": "/a/", "empty_dir": true}]`:     {"volumes[1].path"},
		`"tolerations": [{"value": "v"}, {"key": "k", "operator": "exists", "value": "v"}]`: {"tolerations[0].key", "tolerations[1].value"},
		`"tolerations": [{"key": "k", "tolerationSeconds": 5}]`:                             {"tolerations[0].tolerationSeconds"},
		`"from": "web"`: {"from"},
	} {
		_, err := AllowAll.ReadDeploy("shop", request(members))
		wantFields(t, err, want...)
	}
}

func TestARunFromAProcessNeedsNoImageButAnotherType(t *testing.T) {
	w := must(AllowNone.ReadRun("shop", []byte(`{"from": "web", "command": ["sh"]}`)))
	wantEqual(t, []string{"web", "run", "", ""}, []string{w.From, w.AppType, w.Image, w.Version})
	_, err := AllowNone.ReadRun("shop", []byte(`{"from": "web", "app_type": "web"}`))
	wantFields(t, err, "app_type")
}
