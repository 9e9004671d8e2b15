package scheduler

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
)

// emptyRequests returns, for each kind of job, a value to decode its request into.
func emptyRequests() map[string]any {
	return map[string]any{
		KindDeploy: new(spec.Workload), KindCreate: new(spec.Workload), KindRun: new(spec.Workload), KindScale: new(spec.Scale),
		KindRestart: new(spec.Restart), KindTerminate: new(spec.Terminate), KindWait: new(spec.Wait),
		KindRelease: new(spec.Release), KindRollback: new(spec.Rollback),
	}
}

// A field that has been renamed or retyped is unknown to a strict decoder, or an error.
func TestUnfinishedJobsOfFormatOneKeepTheirRequest(t *testing.T) {
	records := unfinishedRecords(t, "format1", "format1-checkpoints")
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
	for file, record := range unfinishedRecords(t, "format1", "format1-checkpoints") {
		if len(record.State) == 0 {
			continue
		}
		var decoded checkpoint
		if err := unmarshalStrictly(record.State, &decoded); err != nil {
			t.Errorf("the checkpoint of %s: %v", file, err)
		}
		encoded, err := json.Marshal(&decoded)
		if err != nil {
			t.Fatalf("encoding the checkpoint of %s: %v", file, err)
		}
		for _, field := range fields {
			stored := jsonValueAt(t, record.State, field)
			if stored == nil {
				continue
			}
			inAFixture[field] = true
			if diff := cmp.Diff(stored, jsonValueAt(t, encoded, field)); diff != "" {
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
	for file, record := range unfinishedRecords(t, "format2", "format3") {
		request := emptyRequests()[record.Kind]
		if err := unmarshalStrictly(record.Input, request); err != nil {
			t.Errorf("the input of %s, as %T: %v", file, request, err)
		}
		for _, step := range append(record.Steps, jobs.Step{Name: "the job", State: record.State}) {
			if len(step.State) == 0 {
				continue
			}
			if err := unmarshalStrictly(step.State, new(checkpoint)); err != nil {
				t.Errorf("the checkpoint of %s in %s: %v", step.Name, file, err)
			}
		}
	}
}

// unfinishedRecords returns the fixtures of queued and running jobs, by
// file name. A finished job has neither a request nor a checkpoint.
func unfinishedRecords(t *testing.T, folders ...string) map[string]jobs.Record {
	t.Helper()
	records := map[string]jobs.Record{}
	for _, folder := range folders {
		files, err := filepath.Glob("../jobs/kubestore/testdata/" + folder + "/*")
		if err != nil || len(files) == 0 {
			t.Fatalf("there are no fixtures in %s: %v", folder, err)
		}
		for _, file := range files {
			data, err := os.ReadFile(file)
			if compressed, notGzip := gzip.NewReader(bytes.NewReader(data)); notGzip == nil {
				data, err = io.ReadAll(compressed)
			}
			var record jobs.Record
			if err == nil {
				err = json.Unmarshal(data, &record)
			}
			if err != nil {
				t.Fatalf("reading %s: %v", file, err)
			}
			if !record.Status.Finished() {
				records[folder+"/"+filepath.Base(file)] = record
			}
		}
	}
	return records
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
