package workload

import (
	"testing"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge"
)

func TestAVariableOfAFixedVersionKeepsItsKey(t *testing.T) {
	recorded := Recorded{Entry: &history.Entry{Release: spec.Release{Envs: map[string]string{"no_proxy": "", "NO_PROXY": "", "PORT": ""}}}}
	for name, c := range map[string]struct {
		request  spec.Workload
		conflict bool
	}{
		"some of them":    {spec.Workload{Content: spec.Content{Envs: map[string]string{"PORT": "1"}}}, false},
		"both of a pair":  {spec.Workload{Content: spec.Content{Envs: map[string]string{"no_proxy": "a", "NO_PROXY": "a"}}}, false},
		"one of a pair":   {spec.Workload{Content: spec.Content{Envs: map[string]string{"NO_PROXY": "a"}}}, true},
		"a shared key":    {spec.Workload{Content: spec.Content{Envs: map[string]string{"no_proxy": "a", "NO_PROXY": "a"}, SharedEnvKeys: true}}, true},
		"one that is new": {spec.Workload{Content: spec.Content{Envs: map[string]string{"port": "1"}}}, true},
	} {
		if err := recorded.refuseVariables(c.request); judge.HasReason(err, judge.ReleaseConflict) != c.conflict {
			t.Errorf("%s: %v", name, err)
		}
	}
}
