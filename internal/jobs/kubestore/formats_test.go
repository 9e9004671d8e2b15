package kubestore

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
)

func fieldsOf(t *testing.T, data []byte) (fields map[string]any) {
	if packed, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		data, err = io.ReadAll(packed)
		must(t, err)
	}
	must(t, json.Unmarshal(data, &fields))
	delete(fields, "order") // The store gives it.
	return fields
}

func TestEveryRecordOfFormatOneOpensWhole(t *testing.T) {
	files, err := filepath.Glob("testdata/format1/*")
	if err != nil || len(files) != 7*5 {
		t.Fatalf("want a record for each kind and status, have %d: %v", len(files), err)
	}
	checkpoints, err := filepath.Glob("testdata/format1-checkpoints/*")
	if err != nil || len(checkpoints) < 3 {
		t.Fatalf("want the records with restored, slow_pull and allowance, have %q: %v", checkpoints, err)
	}
	wantRoundTrips(t, "1", append(files, checkpoints...))
}

func TestEveryRecordOfFormatTwoOpensWhole(t *testing.T) {
	files, err := filepath.Glob("testdata/format2/*")
	if err != nil || len(files) < 11 {
		t.Fatalf("want at least 11 records, have %d: %v", len(files), err)
	}
	wantRoundTrips(t, "2", files)
}

func TestEveryRecordOfFormatThreeOpensWhole(t *testing.T) {
	files, err := filepath.Glob("testdata/format3/*")
	if err != nil || len(files) == 0 {
		t.Fatalf("there are no records: %v", err)
	}
	wantRoundTrips(t, "3", files)
}

func wantRoundTrips(t *testing.T, format string, files []string) {
	for _, file := range files {
		data, err := os.ReadFile(file)
		must(t, err)
		want, secret := fieldsOf(t, data), secretOf(format, data)
		secret.Name = want["id"].(string)
		record := decode(secret)
		if record.Damage != "" || !strings.HasPrefix(filepath.Base(file), record.Kind+"-"+string(record.Status)+".") {
			t.Fatalf("%s opens as %+v", file, record)
		}
		secret, _, err = new(codec).encode(record)
		must(t, err)
		if diff := cmp.Diff(want, fieldsOf(t, secret.Data[recordKey])); diff != "" {
			t.Errorf("%s, written back:\n%s", file, diff)
		}
	}
}
