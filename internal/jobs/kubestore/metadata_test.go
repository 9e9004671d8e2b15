package kubestore

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/podsvc/podsvc/internal/jobs"
)

func TestARecordThatCannotBeReadShowsItsPlace(t *testing.T) {
	for _, lock := range []*jobs.Lock{nil, {}, {Name: "web"}} {
		record := &jobs.Record{ID: "a", Kind: "deploy", Namespace: "shop", Status: jobs.Queued, Lock: lock, Order: 7, Revision: 42}
		secret, _, err := new(codec).encode(record)
		must(t, err)
		secret.Data[formatKey], secret.Data[recordKey] = []byte("99"), []byte("opaque")
		got := decode(secret)
		if got.Damage == "" || got.Namespace != "shop" || got.Status != jobs.Queued || !cmp.Equal(got.Lock, lock) || lock != nil && got.Order != 7 {
			t.Errorf("with lock %v: %+v", lock, got)
		}
	}
}

func TestALargeInputStaysInTheStoreThroughUpdates(t *testing.T) {
	ctx, store := newStore(t)
	whole := bulky()
	record := create(ctx, t, store, whole)
	for _, replica := range []*Store{store, New(store.client, store.namespace, time.Now)} {
		if record.Input != nil || record.InputSize != len(whole.Input) || record.Size < record.InputSize {
			t.Fatalf("the record in memory is %+v", record)
		}
		var err error
		record, err = replica.Update(ctx, record)
		must(t, err)
		input, err := New(store.client, store.namespace, time.Now).Input(ctx, record)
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
