package workload

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/test/cost"
)

// largeInEveryField returns what a release keeps of such a process type.
func largeInEveryField(t *testing.T, appType string) *Previous {
	const probe = `{"exec": {"command": ["«x»"]}}`
	w, err := spec.AllowAll.ReadDeploy("shop", cost.Fill(`{"image": "shop:1", "version": "v1", "app_type": "`+appType+`", "release_summary": "«x»",
		"command": ["«x»"], "args": ["«y»"], "envs": {«"A§": 0,»"B": 0}, "lifecycle_pre_stop": "«x»",
		"labels": {«"a§": 0,»"b": 0}, "annotations": {"a": "«x»"}, "tags": {«"a§": 1,»"b": 0}, "tolerations": [«{"key": "a§"},»{"key": "b"}],
		"volumes": [«{"path": "/§", "claim": "c§"},»{"path": "/a", "claim": "a"}],
		"healthcheck": {"livenessProbe": `+probe+`, "readinessProbe": `+probe+`, "startupProbe": `+probe+`}}`, 40_000))
	if err != nil {
		t.Fatal(err)
	}
	d := manifest.Options{}.Deployment(w)
	d.Spec.Template.Annotations[judge.AnnotationJob] = "job-of-" + appType
	return previousOf(d, d)
}

func throughJSON[T any](t *testing.T, value T) (read T) {
	if err := json.Unmarshal(spec.Encode(value), &read); err != nil {
		t.Fatal(err)
	}
	return read
}

func TestWhatTypesShareIsKeptOnceAndComesBackWhole(t *testing.T) {
	shared, sizes := SharedFields{}, map[int]bool{}
	for n := range 3 {
		appType := fmt.Sprint("t", n)
		previous := largeInEveryField(t, appType)
		stored := throughJSON(t, shared.Take(*previous))
		if sizes[len(spec.Encode(shared))] = true; len(sizes) > 1 || len(spec.Encode(stored)) > 2000 || stored.Version() != "v1" || stored.Image() != "shop:1" {
			t.Errorf("the shared fields take %v bytes, and %s keeps %.3000s", sizes, appType, spec.Encode(stored))
		}
		if err := (SharedFields{}).PutBack(throughJSON(t, stored)); err == nil || !strings.Contains(err.Error(), "lacks a part") {
			t.Errorf("without the shared fields, got %v", err)
		}
		err := throughJSON(t, shared).PutBack(stored)
		if want := largeInEveryField(t, appType); err != nil || !equality.Semantic.DeepEqual(stored, want) || !equality.Semantic.DeepEqual(previous, want) {
			t.Errorf("%s has changed: %v", appType, err)
		}
	}
}
