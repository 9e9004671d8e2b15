package kubestore

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/jobs"
)

const sound = `{"id":"a","kind":"run","namespace":"shop","status":"queued","input":"hunter2"}`

func secretOf(format string, data []byte) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "a", UID: "u", ResourceVersion: "42"},
		Data:       map[string][]byte{formatKey: []byte(format), recordKey: data},
	}
}

func soundWith(fields string) []byte {
	return []byte(strings.TrimSuffix(sound, "}") + "," + fields + "}")
}

func everyField(t testing.TB) []byte {
	data, err := os.ReadFile("testdata/every-field.json")
	must(t, err)
	return data
}

func TestFormatOneKeepsEveryFieldsNameAndType(t *testing.T) {
	secret, _, err := new(codec).encode(decode(secretOf("1", everyField(t))))
	must(t, err)
	var got, want any
	must(t, json.Unmarshal(secret.Data[recordKey], &got))
	must(t, json.Unmarshal(everyField(t), &want))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestARecordOfAnyFormatIsWrittenInTheNewest(t *testing.T) {
	for _, format := range []string{"1", "2", "3"} {
		secret, _, err := new(codec).encode(decode(secretOf(format, []byte(sound))))
		if must(t, err); string(secret.Data[formatKey]) != "3" || decode(secret).Damage != "" {
			t.Errorf("format %s became %s", format, secret.Data[formatKey])
		}
	}
}

func TestLargeRecordIsCompressedAndCountsInFull(t *testing.T) {
	var c codec
	for range 2 { // The second uses a compressor again.
		record := bulky()
		secret, size, err := c.encode(record)
		must(t, err)
		read := decode(secret)
		if len(secret.Data[recordKey]) > size/4 || read.Size != size || !bytes.Equal(read.Input, record.Input) {
			t.Errorf("%d bytes became %d, and came back as %+v", size, len(secret.Data[recordKey]), read)
		}
	}
}

func TestOrderIsNeverBeyondTheRevision(t *testing.T) {
	for fields, want := range map[string]uint64{`"stage":"queued"`: 42, `"order":7`: 7, `"order":9000`: 42} {
		if record := decode(secretOf("3", soundWith(fields))); record.Order != want || record.Damage != "" {
			t.Errorf("with %s, got %+v", fields, record)
		}
	}
}

func TestDamageIsNamedWithoutQuotingTheRecord(t *testing.T) {
	var c codec
	packed := c.compress([]byte(sound))
	for _, each := range []struct {
		format string
		data   []byte
		want   string
	}{
		{"4", []byte(sound), `format is "4"`},
		{"", []byte(sound), `format is ""`},
		{"3", nil, "not the JSON"},
		{"3", []byte(sound[:len(sound)-1]), "not the JSON"},
		{"3", soundWith(`"created_at":"hunter2"`), "not the JSON"},
		{"3", []byte("null"), "id, kind or namespace"},
		{"3", soundWith(`"id":"hunter2"`), "id, kind or namespace"},
		{"3", soundWith(`"status":"hunter2"`), "status"},
		{"3", soundWith(`"verdict":{"status":"running"}`), "status"},
		{"3", soundWith(`"output":{"stored":-1}`), "out of range"},
		{"3", soundWith(`"steps":[{"output":{"stored":-1}}]`), "out of range"},
		{"3", soundWith(`"log":[{"time":"2026-01-01T00:00:00-24:00"}]`), "out of range"},
		{"3", packed[:len(packed)-3], "compressed data"},
		{"3", []byte(gzipMagic), "compressed data"},
		{"3", c.compress(append(bytes.Repeat([]byte(" "), maxRecordBytes), sound...)), "not the JSON"},
	} {
		got := decode(secretOf(each.format, each.data))
		want := &jobs.Record{ID: "a", UID: "u", Revision: 42, Order: 42, Size: len(each.data), Damage: got.Damage}
		if !strings.Contains(got.Damage, each.want) || strings.Contains(got.Damage, "hunter2") || !reflect.DeepEqual(got, want) {
			t.Errorf("%.100q gave %+v, want damage with %q", each.data, got, each.want)
		}
	}
}

// Whatever the decoder accepts, the runner must be able to write back and read again.
func FuzzDecode(f *testing.F) {
	var c codec
	for _, data := range [][]byte{
		nil, []byte(sound), everyField(f), c.compress([]byte(sound)), []byte(gzipMagic), soundWith(`"verdict":{}`),
		soundWith(`"deadline":"2026-01-01T00:00:00+24:00"`),
	} {
		f.Add("3", data)
	}
	f.Add("2", []byte(sound))
	f.Fuzz(func(t *testing.T, format string, data []byte) {
		record := decode(secretOf(format, data))
		if record.ID != "a" || record.UID != "u" || record.Revision != 42 || record.Order == 0 || record.Order > 42 {
			t.Fatalf("the store's own fields are wrong: %+v", record)
		}
		if record.Damage != "" {
			return
		}
		if output := record.Output; output != nil && (output.Stored < 0 || output.Stored > corev1.MaxSecretSize) {
			t.Fatalf("an output of %d bytes would upset the count of all bytes", output.Stored)
		}
		secret, _, err := c.encode(record)
		must(t, err)
		if again := decode(secret); again.Damage != "" || again.Status != record.Status || len(again.Log) != len(record.Log) {
			t.Fatalf("%+v came back as %+v", record, again)
		}
	})
}
