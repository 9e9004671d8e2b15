package spec

import (
	"strings"
	"testing"
)

func TestAFieldIsSuggestedOnlyIfItIsReallyNear(t *testing.T) {
	for key, want := range map[string]string{
		"replcas": "replicas", "replica": "replicas", "imgae": "image", "env": "envs", "appType": "app_type", "cmd": "",
		"memory_limit": "memory", "health_check": "healthcheck", "pull_policy": "image_pull_policy", "Version": "version",
		"volumes": "", "cron": "", "hostname": "", "ports": "", "schedule": "", "x": "",
	} {
		_, err := AllowAll.ReadDeploy("shop", []byte(`{"image": "a", "version": "v1", "app_type": "web", "`+key+`": 1}`))
		if err == nil {
			t.Fatalf("%s is accepted", key)
		}
		if _, got, _ := strings.Cut(err.Error(), "the nearest is "); strings.Trim(got, `"`) != want {
			t.Errorf("%s: %v; want %q", key, err, want)
		}
	}
}
