package scheduler_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/config"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/test/replay"
)

// Each value that the timelines give a config starts with "hidden-".
func TestNoFinishedRecordAndNoLogHoldsAValue(t *testing.T) {
	holdsValue := func(v any) bool {
		text := spec.Encode(v)
		return bytes.Contains(text, []byte("hidden-")) || bytes.Contains(text, base64.StdEncoding.AppendEncode(nil, []byte("hidden")))
	}
	for _, pattern := range []string{"config-*", "base-with-moved-tag"} {
		eachTimelineNamed(t, pattern, func(t *testing.T, _ string, timeline *replay.Timeline) {
			if !holdsValue(timeline.Steps) && !bytes.Contains(spec.Encode(timeline.Steps), []byte(config.SecretName)) {
				t.Fatal("the timeline has no value to look for")
			}
			for _, job := range playUndisturbed(t, timeline).Jobs {
				for _, version := range job.Versions {
					shown := *version
					if !shown.Status.Finished() {
						shown.Input, shown.State = nil, nil
					}
					if holdsValue(shown) {
						t.Fatalf("a value is in %s", spec.Encode(shown))
					}
				}
			}
		})
	}
}

// A replay makes the recorded writes and no other, so the last one says what the config ends as.
func TestEachJobGetsItsVersionAndOnlyASuccessStoresItsConfig(t *testing.T) {
	for name, want := range map[string]struct{ versions, config string }{
		"config-with-no-release":       {" v1", `{"COLOUR":"hidden-red","PASSWORD":"hidden-first"}`},
		"config-succeeds":              {"v2", `{"PASSWORD":"hidden-new","TOKEN":"hidden-added"}`},
		"config-fails":                 {"v2", ""},
		"config-canceled":              {"v2", ""},
		"config-not-stored":            {"v2", ""},
		"config-superseded":            {"v2 v3", `{"PASSWORD":"hidden-old","TOKEN":"hidden-added"}`},
		"config-twice-at-once":         {"v2 v3", `{"PASSWORD":"hidden-new","TOKEN":"hidden-added"}`},
		"config-goes-back":             {"v1", `{"PASSWORD":"hidden-old"}`},
		"config-outlasts-going-back":   {"v1", ""},
		"config-unreadable":            {" v3 v1", ""},
		"config-changed-under-version": {"v1 v3", ""},
		"base-if-version":              {"v2  ", ""},
		"base-after-failed-version":    {"v3 v4", ""},
	} {
		eachTimelineNamed(t, name, func(t *testing.T, _ string, timeline *replay.Timeline) {
			var versions []string
			for _, job := range playUndisturbed(t, timeline).Jobs {
				versions = append(versions, job.Version)
			}
			var stored corev1.Secret
			for _, step := range slices.Backward(timeline.Steps) {
				if step.Write != nil && step.Write.Name == config.SecretName && step.Change != nil {
					_ = json.Unmarshal(step.Write.Sent, &stored)
					break
				}
			}
			if strings.Join(versions, " ") != want.versions || string(stored.Data["variables"]) != want.config {
				t.Errorf("the versions are %q, and the last config that is written is %q", versions, stored.Data["variables"])
			}
		})
	}
}
