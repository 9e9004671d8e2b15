package kubestore

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/test/cluster"
)

// sharedCluster is set once by TestMain. It starts the cluster on first use, so
// that the workers of a fuzz run start none.
var sharedCluster func() (*cluster.Cluster, error)

func TestMain(m *testing.M) {
	var started *cluster.Cluster
	sharedCluster = sync.OnceValues(func() (_ *cluster.Cluster, err error) {
		started, err = cluster.Start(context.Background(), cluster.Options{Node: cluster.None})
		return started, err
	})
	code := m.Run()
	if started != nil {
		if err := started.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// connect returns podsvc's own client for records, with an administrator's config as change leaves it.
func connect(t *testing.T, change func(*rest.Config)) kubernetes.Interface {
	t.Helper()
	if testing.Short() {
		t.Skip("this test needs an API server")
	}
	c, err := sharedCluster()
	must(t, err)
	config := rest.CopyConfig(c.Config)
	config.UserAgent = "podsvc/test"
	change(config)
	clients, err := kube.Connect(config, func(string, string) {})
	must(t, err)
	return clients.Records
}

// newStore returns a store in a namespace of its own, and a context that bounds the test.
func newStore(t *testing.T) (context.Context, *Store) {
	t.Helper()
	store := New(connect(t, func(*rest.Config) {}), "state-"+uuid.NewString(), time.Now)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	must(t, store.EnsureNamespace(ctx))
	t.Cleanup(func() {
		must(t, store.client.CoreV1().Namespaces().Delete(context.Background(), store.namespace, metav1.DeleteOptions{}))
	})
	return ctx, store
}

func draft(status jobs.Status) *jobs.Record {
	return &jobs.Record{
		ID: uuid.NewString(), Kind: "deploy", Namespace: "shop", Status: status,
		Log: []jobs.Line{{Seq: 1, Message: "waiting"}}, Input: []byte(`"hunter2"`),
	}
}

func bulky() *jobs.Record {
	record := draft(jobs.Queued)
	record.Input = []byte(`"` + strings.Repeat("hunter2", 1000) + `"`)
	return record
}

func create(ctx context.Context, t *testing.T, store *Store, record *jobs.Record) *jobs.Record {
	t.Helper()
	stored, err := store.Create(ctx, record)
	must(t, err)
	return stored
}
