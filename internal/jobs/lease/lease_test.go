package lease

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcoordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/test/cluster"
)

// shared is set once, by TestMain.
var shared *cluster.Cluster

func TestMain(m *testing.M) {
	var err error
	code := 1
	if flag.Parse(); testing.Short() {
		code = m.Run()
	} else if shared, err = cluster.Start(context.Background(), cluster.Options{Node: cluster.None}); err == nil {
		code, err = m.Run(), shared.Stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await[T any](t *testing.T, what string, signal <-chan T) T {
	t.Helper()
	select {
	case value := <-signal:
		return value
	case <-time.After(2 * time.Minute):
		t.Fatalf("gave up waiting for %s", what)
		panic("unreachable")
	}
}

// election is one test's namespace.
type election struct {
	t         *testing.T
	namespace string
	leases    typedcoordinationv1.LeaseInterface
}

func newElection(t *testing.T) election {
	if testing.Short() {
		t.Skip("this test needs an API server")
	}
	t.Parallel()
	namespaces := shared.Client.CoreV1().Namespaces()
	namespace, err := namespaces.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "lease-"}}, metav1.CreateOptions{})
	must(t, err)
	t.Cleanup(func() { must(t, namespaces.Delete(context.Background(), namespace.Name, metav1.DeleteOptions{})) })
	return election{t, namespace.Name, shared.Client.CoordinationV1().Leases(namespace.Name)}
}

// plant leaves the Lease as a leader does that was killed.
func (e election) plant(holder string, seconds int32) {
	_, err := e.leases.Create(e.t.Context(), &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: Name},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: &holder, LeaseDurationSeconds: &seconds},
	}, metav1.CreateOptions{})
	must(e.t, err)
}

func (e election) wantLease(holder string, seconds int32) {
	e.t.Helper()
	lease, err := e.leases.Get(e.t.Context(), Name, metav1.GetOptions{})
	must(e.t, err)
	if *lease.Spec.HolderIdentity != holder || *lease.Spec.LeaseDurationSeconds != seconds {
		e.t.Errorf("the Lease is %s, want it held by %q for %d s", &lease.Spec, holder, seconds)
	}
}

// contender is a candidate whose line to the API server can be cut.
type contender struct {
	election
	clients *kube.Clients
	cut     atomic.Bool
	// looked signals each read of the Lease, and terms gives each term's context.
	looked chan struct{}
	terms  chan context.Context
	heard  notes
	// stopping is held by a test to keep the leader's jobs from stopping.
	stopping sync.Mutex
	quit     context.CancelFunc
	done     chan struct{}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (e election) join(identity string) *contender {
	c := &contender{election: e, heard: make(notes), looked: make(chan struct{}), terms: make(chan context.Context, 10), done: make(chan struct{})}
	config := rest.CopyConfig(shared.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if c.cut.Load() {
				return nil, errors.New("the line is cut")
			}
			return next.RoundTrip(request)
		})
	})
	var err error
	c.clients, err = kube.Connect(config, func(method, _ string) {
		if method == http.MethodGet {
			select {
			case c.looked <- struct{}{}:
			default:
			}
		}
	})
	must(e.t, err)

	var ctx context.Context
	ctx, c.quit = context.WithCancel(e.t.Context())
	go func() {
		defer close(c.done)
		candidate := Candidate{Client: c.clients.Lease, Namespace: e.namespace, Identity: identity, Notes: c.heard, OnNamespaceGone: func() {}, Log: zap.NewNop()}
		if err := candidate.Campaign(ctx, c.lead); err != nil {
			e.t.Error(err)
		}
	}()
	e.t.Cleanup(func() { <-c.done })
	return c
}

func (c *contender) lead(ctx context.Context) {
	c.terms <- ctx
	<-ctx.Done()
	c.stopping.Lock()
	defer c.stopping.Unlock()
}

// write makes a change under a term's fence, even if the term has ended.
func (c *contender) write(term context.Context) error {
	_, err := c.clients.Apps.CoreV1().ConfigMaps(c.namespace).Create(context.WithoutCancel(term),
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "write-"}}, metav1.CreateOptions{})
	return err
}

func (c *contender) wantFenced(term context.Context) {
	c.t.Helper()
	if err := c.write(term); !errors.Is(err, errLapsed) {
		c.t.Errorf("a write after the term's end gave %v", err)
	}
}

func TestLeaderThatIsCutOffStopsAndCampaignsAgain(t *testing.T) {
	a := newElection(t).join("a")
	first := await(t, "a term", a.terms)
	must(t, a.write(first))

	a.cut.Store(true)
	await(t, "the term's end", first.Done())
	a.cut.Store(false)
	second := await(t, "a second term", a.terms)
	must(t, a.write(second))
	a.wantFenced(first)
}

func TestLeaseIsReleasedOnlyOnceTheJobsHaveStopped(t *testing.T) {
	e := newElection(t)
	a := e.join("a")
	term := await(t, "a term", a.terms)
	b := e.join("b")

	a.stopping.Lock()
	a.quit()
	<-term.Done()
	await(t, "a look at the Lease", b.looked)
	e.wantLease("a", 15)
	if len(b.terms) != 0 {
		t.Error("two replicas lead")
	}
	a.stopping.Unlock()

	await(t, "the takeover", b.terms)
	e.wantLease("b", 15)
	b.quit()
	await(t, "the campaign's end", b.done)
	e.wantLease("", 1)
}

func TestRestartedLeaderNeedNotWaitForItsOwnLease(t *testing.T) {
	e := newElection(t)
	e.plant("a", 3600)
	await(t, "a term", e.join("a").terms)
	e.wantLease("a", 15)
}

func TestLeaseOfADeadLeaderIsTakenOnceItRunsOut(t *testing.T) {
	e := newElection(t)
	e.plant("dead", 1)
	await(t, "a term", e.join("a").terms)
	e.wantLease("a", 15)
}

func TestLeaderThatFindsAnotherHolderStopsAndLeavesTheLeaseAlone(t *testing.T) {
	e := newElection(t)
	a := e.join("a")
	term := await(t, "a term", a.terms)
	_, err := e.leases.Patch(t.Context(), Name, types.MergePatchType,
		[]byte(`{"spec":{"holderIdentity":"b","leaseDurationSeconds":3600}}`), metav1.PatchOptions{})
	must(t, err)

	await(t, "the term's end", term.Done())
	a.wantFenced(term)
	a.quit()
	await(t, "the campaign's end", a.done)
	e.wantLease("b", 3600)
}
