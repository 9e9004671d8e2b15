package kubestore

import (
	"context"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/jobs"
)

// moveByBackup does as a backup tool would: it deletes a record's Secret, and creates it again with all of its metadata.
func moveByBackup(ctx context.Context, t *testing.T, from, to *Store, id string) {
	t.Helper()
	secret, err := from.secrets.Get(ctx, id, metav1.GetOptions{})
	must(t, err)
	must(t, from.secrets.Delete(ctx, id, metav1.DeleteOptions{}))
	secret.Namespace, secret.ResourceVersion = to.namespace, ""
	_, err = to.secrets.Create(ctx, secret, metav1.CreateOptions{FieldManager: "backup-tool"})
	must(t, err)
}

// wantRestored checks a record as it is, and once more after podsvc has updated it. cause is "" for a sound one.
func wantRestored(ctx context.Context, t *testing.T, store *Store, id, cause string) {
	t.Helper()
	for _, when := range []string{"at first", "after an update"} {
		record, err := store.Get(ctx, id)
		must(t, err)
		if (record.Restored == "") != (cause == "") || !strings.Contains(record.Restored, cause) {
			t.Errorf("%s, Restored is %q, want %q", when, record.Restored, cause)
		}
		_, err = store.Update(ctx, record)
		must(t, err)
	}
}

func anHourAgo() time.Time { return time.Now().Add(-time.Hour) }

func TestACopyInAnotherStateNamespaceIsRestored(t *testing.T) {
	ctx, store := newStore(t)
	_, other := newStore(t)
	id := create(ctx, t, store, draft(jobs.Queued)).ID
	moveByBackup(ctx, t, store, other, id)
	wantRestored(ctx, t, other, id, "accepted in "+store.namespace)
}

func TestACopyThatWasMadeLongAfterTheJobWasAcceptedIsRestored(t *testing.T) {
	ctx, store := newStore(t)
	id := create(ctx, t, New(store.client, store.namespace, anHourAgo), draft(jobs.Queued)).ID
	moveByBackup(ctx, t, store, store, id)
	wantRestored(ctx, t, store, id, "a copy that was made at")
}

func TestAReplicasOwnClockMakesNoRecordRestored(t *testing.T) {
	ctx, store := newStore(t)
	record := draft(jobs.Queued)
	record.CreatedAt = anHourAgo()
	wantRestored(ctx, t, store, create(ctx, t, store, record).ID, "")
}

func TestARecordOfAnEarlierFormatIsRestoredOnlyIfSomeoneElseMadeItLongAfter(t *testing.T) {
	ctx, store := newStore(t)
	for name, each := range map[string]struct {
		createdAt time.Time
		copied    bool
		cause     string
	}{
		"from a replica whose clock is behind": {anHourAgo(), false, ""},
		"copied at once":                       {time.Now(), true, ""},
		"copied an hour later":                 {anHourAgo(), true, "a copy that was made at"},
	} {
		t.Run(name, func(t *testing.T) {
			record := draft(jobs.Queued)
			record.CreatedAt = each.createdAt
			secret, _, err := store.codec.encode(record)
			must(t, err)
			secret.Data[formatKey] = []byte("2")
			_, err = store.secrets.Create(ctx, secret, metav1.CreateOptions{})
			must(t, err)
			if each.copied {
				moveByBackup(ctx, t, store, store, record.ID)
			}
			wantRestored(ctx, t, store, record.ID, each.cause)
		})
	}
}
