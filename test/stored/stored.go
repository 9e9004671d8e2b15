// Package stored gives tests the job records that podsvc has stored, in each of its formats.
package stored

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/podsvc/podsvc/internal/jobs"
)

// Unfinished returns the fixtures of queued and running jobs, by
// file name. A finished job has neither a request nor a checkpoint.
func Unfinished(t *testing.T, folders ...string) map[string]jobs.Record {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	records := map[string]jobs.Record{}
	for _, folder := range folders {
		files, err := filepath.Glob(filepath.Join(here, "../../../internal/jobs/kubestore/testdata", folder, "*"))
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
