package scheduler_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler"
	"github.com/podsvc/podsvc/test/replay"
)

var addRecords = flag.Bool("add-records", false, "add a fixture for each field that the replays store and no fixture of the newest format has")

// fieldSet holds paths such as "state.pod.name", and a record's kind with and without its status.
type fieldSet map[string]bool

func fieldsOfRecord(t *testing.T, data []byte) fieldSet {
	var record map[string]any
	if err := json.Unmarshal(data, &record); err != nil {
		t.Fatal(err)
	}
	fields := fieldSet{fmt.Sprint(record["kind"]): true, fmt.Sprint(record["kind"], "-", record["status"]): true}
	fields.add("", record)
	return fields
}

// add notes the fields of a JSON value. It does not look into Kubernetes' own types, or maps whose keys are data.
func (f fieldSet) add(path string, value any) {
	opaque := []string{"spec", "healthcheck", "annotations", "labels", "tags", "envs", "timings", "versions", "sent", "changes", "set", "values", "before", "meta"}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			f.add(path, item)
		}
	case map[string]any:
		for key, inner := range value {
			f[path+key] = true
			if !slices.Contains(opaque, key) {
				f.add(path+key+".", inner)
			}
		}
	}
}

func (f fieldSet) countLacking(other fieldSet) (count int) {
	for field := range other {
		if !f[field] {
			count++
		}
	}
	return count
}

func TestTheNewestFormatHasFixturesOfEachKind(t *testing.T) {
	folder, covered := fmt.Sprint("../jobs/kubestore/testdata/format", jobs.Format), fieldSet{}
	files, _ := filepath.Glob(folder + "/*.json")
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		maps.Copy(covered, fieldsOfRecord(t, data))
	}
	if *addRecords {
		addFixtures(t, folder, covered)
	}
	for kind := range scheduler.Outcomes() {
		if !covered[kind] {
			t.Errorf("%s has no %s job; run the test with -add-records", folder, kind)
		}
	}
}

// addFixtures writes the replays' record that adds most to covered, again and again until none adds anything.
func addFixtures(t *testing.T, folder string, covered fieldSet) {
	records, fields := replayedRecords(t), map[string]fieldSet{}
	for name, data := range records {
		fields[name] = fieldsOfRecord(t, data)
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(records)), func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil // A fixture is never replaced.
	})
	if err := os.MkdirAll(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	for {
		best := slices.MaxFunc(names, func(a, b string) int { return covered.countLacking(fields[a]) - covered.countLacking(fields[b]) })
		if covered.countLacking(fields[best]) == 0 {
			return
		}
		if err := os.WriteFile(filepath.Join(folder, best), records[best], 0o644); err != nil {
			t.Fatal(err)
		}
		maps.Copy(covered, fields[best])
	}
}

// replayedRecords returns each version of each record that the replays store, by the name that its fixture would have.
func replayedRecords(t *testing.T) map[string][]byte {
	records := map[string][]byte{}
	paths, _ := filepath.Glob("testdata/timelines/*.jsonl")
	for _, path := range paths {
		timeline, err := replay.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, job := range replay.Play(t, timeline, replay.Variation{}).Jobs {
			for _, version := range job.Versions {
				name := fmt.Sprintf("%s-%s.%s-%d.json", version.Kind, version.Status, timeline.Namespace, version.Revision)
				records[name] = spec.Encode(version)
			}
		}
	}
	return records
}
