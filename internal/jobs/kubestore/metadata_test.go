package kubestore

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/podsvc/podsvc/internal/jobs"
)

func TestARecordThatCannotBeReadShowsItsPlace(t *testing.T) {
	for _, lock := range []*jobs.Lock{nil, {}, {Name: "web"}} {
		record := &jobs.Record{ID: "a", Kind: "deploy", Namespace: "shop", Status: jobs.Queued, Lock: lock, Order: 7, Revision: 42}
		for writer, spoil := range map[string]func(format, payload *[]byte, annotations map[string]string){
			"a newer podsvc": func(format, payload *[]byte, _ map[string]string) { *format, *payload = []byte("3"), []byte("opaque") },
			"the first release, and then edited": func(format, _ *[]byte, annotations map[string]string) {
				*format = []byte("99")
				clear(annotations)
			},
		} {
			secret, _, err := new(codec).encode(record)
			must(t, err)
			format, payload := secret.Data[formatKey], secret.Data[recordKey]
			spoil(&format, &payload, secret.Annotations)
			secret.Data[formatKey], secret.Data[recordKey] = format, payload
			got := decode(secret)
			if got.Damage == "" || got.Namespace != "shop" || got.Status != jobs.Queued || !cmp.Equal(got.Lock, lock) || lock != nil && got.Order != 7 {
				t.Errorf("with lock %v, written by %s: %+v", lock, writer, got)
			}
		}
	}
}

func TestWhatANewerPodsvcHasAddedIsWrittenBack(t *testing.T) {
	secret := secretOf(Format, soundWith(`"hooks":[{"name":"check"}],"result":{"took":3}`))
	secret.Data["index"], secret.Labels, secret.Annotations = []byte("x"), map[string]string{"tier": "y"}, map[string]string{"note": "z"}
	record := decode(secret)
	record.Status, record.Input, record.Result.RolledBack = jobs.Failed, nil, true

	secret, _, err := new(codec).encode(record)
	must(t, err)
	payload := string(secret.Data[recordKey])
	for _, part := range []string{`"hooks":[{"name":"check"}]`, `"result":{"rolled_back":true,"took":3}`, `"status":"failed"`} {
		if !strings.Contains(payload, part) || strings.Contains(payload, "hunter2") {
			t.Errorf("want %s and no input in %s", part, payload)
		}
	}
	if string(secret.Data["index"])+secret.Labels["tier"]+secret.Annotations["note"] != "xyz" || secret.Labels["velero.io/exclude-from-backup"] != "true" {
		t.Errorf("the Secret is %v", secret)
	}
}

func TestALargeInputStaysInTheStoreThroughUpdates(t *testing.T) {
	ctx, store := newStore(t)
	whole := bulky()
	record := create(ctx, t, store, whole)
	for _, replica := range []*Store{store, New(store.client, store.namespace)} {
		if record.Input != nil || record.InputSize != len(whole.Input) || record.Size < record.InputSize {
			t.Fatalf("the record in memory is %+v", record)
		}
		var err error
		record, err = replica.Update(ctx, record)
		must(t, err)
		input, err := New(store.client, store.namespace).Input(ctx, record)
		if must(t, err); string(input) != string(whole.Input) {
			t.Fatalf("the stored input is %.40q", input)
		}
	}

	record.Status, record.InputSize = jobs.Succeeded, 0
	record, err := store.Update(ctx, record)
	if must(t, err); record.Size > largeInput || store.recent.bytes != 0 {
		t.Errorf("the finished record takes %d bytes, and %d are still in memory", record.Size, store.recent.bytes)
	}
}

func TestRecentInputsAreBounded(t *testing.T) {
	recent := newRecentInputs()
	for _, uid := range []string{"a", "b", "b", "c"} {
		recent.put(uid, make([]byte, recentInputBytes/2))
	}
	if recent.get("a") != nil || recent.get("b") == nil || recent.bytes != recentInputBytes {
		t.Errorf("%d bytes are kept", recent.bytes)
	}
}

func TestARecordLeavesRoomForItsVerdict(t *testing.T) {
	noise := make([]byte, 950<<10)
	_, _ = rand.Read(noise)
	record := draft(jobs.Running)
	record.State, _ = json.Marshal(noise)
	if _, _, err := new(codec).encode(record); !errors.Is(err, jobs.ErrTooLarge) {
		t.Errorf("before the verdict: %v", err)
	}
	record.Verdict = &jobs.Verdict{Status: jobs.Failed}
	_, _, err := new(codec).encode(record)
	must(t, err)
}
