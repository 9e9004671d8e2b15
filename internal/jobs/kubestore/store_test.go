package kubestore

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/internal/jobs"
)

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func TestRecordComesBackAsItWasStored(t *testing.T) {
	ctx, store := newStore(t)
	for _, record := range []*jobs.Record{draft(jobs.Queued), bulky()} {
		stored := create(ctx, t, store, record)
		read, err := store.Get(ctx, record.ID)
		must(t, err)
		if !reflect.DeepEqual(read, stored) || stored.UID == "" || stored.Size < len(record.Input) {
			t.Errorf("stored %+v, read %+v", stored, read)
		}
		if record.Revision != 0 {
			t.Error("Create changed its argument")
		}
		_, err = store.Create(ctx, record)
		wantError(t, err, jobs.ErrConflict)
	}
}

func TestOrderIsTheRevisionOfTheCreation(t *testing.T) {
	ctx, store := newStore(t)
	first, second := create(ctx, t, store, draft(jobs.Queued)), create(ctx, t, store, draft(jobs.Queued))
	_, err := store.Update(ctx, first)
	must(t, err)
	read, err := store.Get(ctx, first.ID)
	must(t, err)
	if read.Order != first.Revision || read.Order >= second.Order || read.Revision <= second.Revision {
		t.Errorf("after an update the first is %+v, and the second %+v", read, second)
	}
}

func TestStaleWritesAreRefused(t *testing.T) {
	ctx, store := newStore(t)
	record := draft(jobs.Queued)
	stale := create(ctx, t, store, record)
	current, err := store.Update(ctx, stale)
	must(t, err)
	_, err = store.Update(ctx, stale)
	wantError(t, err, jobs.ErrConflict)

	must(t, store.Delete(ctx, stale))
	wantError(t, store.Delete(ctx, stale), jobs.ErrNotFound)
	if _, err = store.Update(ctx, current); !errors.Is(err, jobs.ErrNotFound) && !errors.Is(err, jobs.ErrConflict) {
		t.Errorf("updating a deleted record gave %v", err)
	}
	_, err = store.Get(ctx, record.ID)
	wantError(t, err, jobs.ErrNotFound)

	create(ctx, t, store, record)
	wantError(t, store.Delete(ctx, current), jobs.ErrConflict)
	_, err = store.Update(ctx, current)
	wantError(t, err, jobs.ErrConflict)
}

func TestUnfinishedListsPastOnePageAndNothingElse(t *testing.T) {
	const count = 260
	ctx, store := newStore(t)
	for i := range count {
		create(ctx, t, store, draft([]jobs.Status{jobs.Queued, jobs.Running}[i%2]))
	}
	for _, status := range []jobs.Status{jobs.Succeeded, jobs.Failed, jobs.Canceled} {
		must(t, store.PutOutput(ctx, create(ctx, t, store, draft(status)), "", []byte("output")))
	}
	foreign, err := store.secrets.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "tls"}}, metav1.CreateOptions{})
	must(t, err)
	_, err = store.Get(ctx, foreign.Name)
	wantError(t, err, jobs.ErrNotFound)

	records, err := store.Unfinished(ctx)
	must(t, err)
	if len(records) != count {
		t.Fatalf("%d records, want %d", len(records), count)
	}
	for _, record := range records {
		if record.Status.Finished() || record.Input == nil {
			t.Fatalf("listed %+v", record)
		}
	}
}

// feed turns each call into a change on its channel.
type feed chan change

type change struct {
	verb    string
	records []*jobs.Record
}

func (f feed) Replace(records []*jobs.Record, _ uint64) { f <- change{"replace", records} }
func (f feed) Put(record *jobs.Record)                  { f <- change{"put", []*jobs.Record{record}} }
func (f feed) Drop(record *jobs.Record)                 { f <- change{"drop", []*jobs.Record{record}} }

func (f feed) expect(ctx context.Context, t *testing.T, verb, id string) *jobs.Record {
	t.Helper()
	select {
	case got := <-f:
		if got.verb != verb || len(got.records) != 1 || got.records[0].ID != id {
			t.Fatalf("got %+v, want %s of %s", got, verb, id)
		}
		return got.records[0]
	case <-ctx.Done():
		t.Fatalf("no %s of %s came", verb, id)
		return nil
	}
}

func follow(ctx context.Context, t *testing.T, store *Store) feed {
	ctx, cancel := context.WithCancel(ctx)
	changes, stopped := make(feed, 100), make(chan struct{})
	go func() {
		defer close(stopped)
		store.Follow(ctx, changes)
	}()
	t.Cleanup(func() { cancel(); <-stopped })
	return changes
}

func TestFollowFeedsEveryChangeInOrder(t *testing.T) {
	ctx, store := newStore(t)
	old := create(ctx, t, store, draft(jobs.Succeeded))
	changes := follow(ctx, t, store)
	if listed := changes.expect(ctx, t, "replace", old.ID); listed.Log != nil {
		t.Error("a finished record was listed whole")
	}

	record := create(ctx, t, store, draft(jobs.Queued))
	must(t, store.PutOutput(ctx, record, "", []byte("stays out of the feed")))
	finished := *record
	finished.Status = jobs.Failed
	updated, err := store.Update(ctx, &finished)
	must(t, err)
	must(t, store.Delete(ctx, updated))

	for _, want := range []*jobs.Record{record, updated} {
		if got := changes.expect(ctx, t, "put", record.ID); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	if got := changes.expect(ctx, t, "drop", record.ID); got.UID != record.UID || got.Revision <= updated.Revision {
		t.Errorf("dropped %+v after revision %d", got, updated.Revision)
	}
}

func TestRecordOfANewerFormatIsFedAsDamaged(t *testing.T) {
	ctx, store := newStore(t)
	secret, _, err := store.codec.encode(draft(jobs.Running))
	must(t, err)
	secret.Data[formatKey] = []byte("99")
	_, err = store.secrets.Create(ctx, secret, metav1.CreateOptions{})
	must(t, err)

	read, err := store.Get(ctx, secret.Name)
	must(t, err)
	for _, record := range []*jobs.Record{read, follow(ctx, t, store).expect(ctx, t, "replace", secret.Name)} {
		if !strings.Contains(record.Damage, `"99"`) || record.UID == "" {
			t.Errorf("got %+v", record)
		}
	}
}

func TestOutputIsReplacedAndGoesWithItsRecord(t *testing.T) {
	ctx, store := newStore(t)
	record := create(ctx, t, store, draft(jobs.Running))
	_, err := store.Output(ctx, record.ID, "")
	wantError(t, err, jobs.ErrNotFound)
	for _, output := range [][]byte{bytes.Repeat([]byte{0xff}, 1_000_000), []byte("second attempt")} {
		must(t, store.PutOutput(ctx, record, "", output))
		read, err := store.Output(ctx, record.ID, "")
		must(t, err)
		if !bytes.Equal(read, output) {
			t.Errorf("stored %d bytes and read %d others", len(output), len(read))
		}
	}

	only := metav1.ListOptions{FieldSelector: "metadata.name=" + outputName(record.ID, "")}
	list, err := store.secrets.List(ctx, only)
	must(t, err)
	only.ResourceVersion = list.ResourceVersion
	watcher, err := store.secrets.Watch(ctx, only)
	must(t, err)
	defer watcher.Stop()
	must(t, store.Delete(ctx, record))
	if event := <-watcher.ResultChan(); event.Type != watch.Deleted {
		t.Errorf("the output was not collected: %+v", event)
	}
}

func TestOutputCanBeDeletedAheadOfItsRecord(t *testing.T) {
	ctx, store := newStore(t)
	record := create(ctx, t, store, draft(jobs.Succeeded))
	must(t, store.PutOutput(ctx, record, "", []byte("output")))
	must(t, store.PutOutput(ctx, record, "verify_command", []byte("a step's")))
	must(t, store.DeleteOutput(ctx, record.ID, ""))
	if other, err := store.Output(ctx, record.ID, "verify_command"); string(other) != "a step's" {
		t.Errorf("the step's output is %q, %v", other, err)
	}
	wantError(t, store.DeleteOutput(ctx, record.ID, ""), jobs.ErrNotFound)
	_, err := store.Get(ctx, record.ID)
	must(t, err)
}

func TestMissingNamespaceAndRightsSayWhatToDo(t *testing.T) {
	ctx, store := newStore(t)
	must(t, store.EnsureNamespace(ctx))
	powerless := connect(t, func(config *rest.Config) { config.Impersonate.UserName = "nobody" })
	must(t, New(powerless, "absent", time.Now).EnsureNamespace(ctx))

	for want, store := range map[string]*Store{
		"namespace absent does not exist":   New(store.client, "absent", time.Now),
		"needs the right to create secrets": New(powerless, store.namespace, time.Now),
	} {
		_, err := store.Create(ctx, draft(jobs.Queued))
		if !errors.Is(err, jobs.ErrUnavailable) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestErrorNeverQuotesWhatTheServerEchoes(t *testing.T) {
	ctx, store := newStore(t)
	record := create(ctx, t, store, draft(jobs.Queued))
	record.Kind = "hunter2 is no label value"
	_, updateErr := store.Update(ctx, record)
	record.Revision = 0
	_, createErr := store.Create(ctx, record)
	for _, err := range []error{updateErr, createErr} {
		if !errors.Is(err, jobs.ErrUnavailable) || !strings.Contains(err.Error(), "422") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v", err)
		}
	}
}

// A real API server gives this answer only by chance, under a contended quota.
func TestConflictOnCreateDoesNotMeanThatTheJobExists(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusConflict)
		_, _ = w.Write([]byte(`{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Conflict","code":409}`))
	}))
	defer server.Close()
	store := New(kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL}), "state", time.Now)
	_, err := store.Create(t.Context(), draft(jobs.Queued))
	wantError(t, err, jobs.ErrUnavailable)
	wantError(t, store.PutOutput(t.Context(), draft(jobs.Running), "", []byte("output")), jobs.ErrUnavailable)
}
