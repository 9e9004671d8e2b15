package scheduler

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

// A field that has been renamed or retyped is unknown to a strict decoder, or an error.
func TestUnfinishedJobsOfFormatOneKeepTheirRequestAndCheckpoint(t *testing.T) {
	for kind, request := range map[string]any{
		KindDeploy: new(spec.Workload), KindCreate: new(spec.Workload), KindRun: new(spec.Workload), KindScale: new(spec.Scale),
		KindRestart: new(spec.Restart), KindTerminate: new(spec.Terminate), KindWait: new(spec.Wait),
	} {
		files, _ := filepath.Glob("../jobs/kubestore/testdata/format1/" + kind + "-[qr]*")
		if len(files) != 2 {
			t.Fatalf("want a queued and a running %s, have %q", kind, files)
		}
		for _, file := range files {
			data, _ := os.ReadFile(file)
			if packed, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
				data, _ = io.ReadAll(packed)
			}
			var record jobs.Record
			if err := json.Unmarshal(data, &record); err != nil || len(record.Input) == 0 {
				t.Fatalf("%s has no input: %v", file, err)
			}
			for stored, into := range map[string]any{string(record.Input): request, string(record.State): new(checkpoint)} {
				decoder := json.NewDecoder(bytes.NewBufferString(stored))
				decoder.DisallowUnknownFields()
				if err := decoder.Decode(into); err != nil && stored != "" {
					t.Errorf("%s, as %T: %v", file, into, err)
				}
			}
		}
	}
}
