package scheduler

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/barepod"
	"github.com/podsvc/podsvc/internal/scheduler/deploy"
	"github.com/podsvc/podsvc/test/stored"
)

// emptyRequests returns, for each kind of job, a value to decode its request into.
func emptyRequests() map[string]any {
	return map[string]any{
		KindDeploy: new(spec.Workload), KindCreate: new(spec.Workload), KindRun: new(spec.Workload), KindScale: new(spec.Scale),
		KindRestart: new(spec.Restart), KindTerminate: new(spec.Terminate), KindWait: new(spec.Wait),
		KindRelease: new(spec.Release), KindRollback: new(spec.Rollback), KindConfig: new(spec.ConfigChange),
	}
}

// emptyStates does the same for its state. Package release tests those of a release and its steps.
func emptyStates() map[string]any {
	return map[string]any{
		KindDeploy: new(deploy.State), KindCreate: new(barepod.State), KindRun: new(barepod.State), KindScale: &new(scale).state,
		KindRestart: &new(restart).state, KindTerminate: &new(terminate).state, KindWait: &new(wait).state,
	}
}

// A field that has been renamed or retyped is unknown to a strict decoder, or an error.
func TestUnfinishedJobsOfFormatOneKeepTheirRequest(t *testing.T) {
	records := stored.Unfinished(t, "format1", "format1-checkpoints")
	for _, kind := range []string{KindDeploy, KindCreate, KindRun, KindScale, KindRestart, KindTerminate, KindWait} {
		request := emptyRequests()[kind]
		statuses := map[jobs.Status]bool{}
		for file, record := range records {
			if record.Kind != kind {
				continue
			}
			statuses[record.Status] = true
			if err := unmarshalStrictly(record.Input, request); err != nil {
				t.Errorf("the input of %s, as %T: %v", file, request, err)
			}
		}
		if !statuses[jobs.Queued] || !statuses[jobs.Running] {
			t.Errorf("want a queued and a running %s, have %v", kind, statuses)
		}
	}
}

func TestEveryCheckpointFieldOfFormatOneSurvivesARoundTrip(t *testing.T) {
	// These are the fields that a released podsvc may have stored. The list is
	// written out, and not derived from the type, so that removing a field from the
	// type fails the test and adding one does not. previous.spec is a Kubernetes
	// DeploymentSpec, and is compared as a whole.
	fields := []string{
		"rollout.name", "rollout.uid", "rollout.generation", "rollout.template", "rollout.min_ready", "rollout.replicas",
		"previous.uid", "previous.generation", "previous.template", "previous.spec", "previous.annotations",
		"scaled_from",
		"restored.name", "restored.uid", "restored.generation", "restored.template", "restored.min_ready", "restored.replicas",
		"pod.name", "pod.uid", "pod.container",
		"released",
		"versions",
		"doomed.deployments", "doomed.pods",
		"slow_pull", "allowance", "settle_by",
	}
	inAFixture := map[string]bool{}
	for file, record := range stored.Unfinished(t, "format1", "format1-checkpoints") {
		if len(record.State) == 0 {
			continue
		}
		decoded := emptyStates()[record.Kind]
		if err := unmarshalStrictly(record.State, decoded); err != nil {
			t.Errorf("the checkpoint of %s: %v", file, err)
		}
		encoded, err := json.Marshal(decoded)
		if err != nil {
			t.Fatalf("encoding the checkpoint of %s: %v", file, err)
		}
		for _, field := range fields {
			kept := jsonValueAt(t, record.State, field)
			if kept == nil {
				continue
			}
			inAFixture[field] = true
			if diff := cmp.Diff(kept, jsonValueAt(t, encoded, field)); diff != "" {
				t.Errorf("%s of %s, -stored +written back:\n%s", field, file, diff)
			}
		}
	}
	for _, field := range fields {
		if !inAFixture[field] {
			t.Errorf("no fixture holds the checkpoint field %s", field)
		}
	}
}

func TestUnfinishedJobsOfLaterFormatsKeepTheirRequestAndCheckpoints(t *testing.T) {
	for file, record := range stored.Unfinished(t, "format2", "format3") {
		request := emptyRequests()[record.Kind]
		if err := unmarshalStrictly(record.Input, request); err != nil {
			t.Errorf("the input of %s, as %T: %v", file, request, err)
		}
		if state := emptyStates()[record.Kind]; state != nil && len(record.State) > 0 {
			if err := unmarshalStrictly(record.State, state); err != nil {
				t.Errorf("the checkpoint of %s: %v", file, err)
			}
		}
	}
}

func unmarshalStrictly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// jsonValueAt returns the value at a path such as "pod.name", or nil if there is none.
func jsonValueAt(t *testing.T, data []byte, path string) (value any) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	for key := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}
