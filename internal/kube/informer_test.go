package kube

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

func TestMain(m *testing.M) {
	// client-go paces its reports by a time from the real clock, for which a
	// goroutine in a synctest bubble would sleep for years.
	utilruntime.ErrorHandlers = nil
	goleak.VerifyTestMain(m)
}

// collection serves one object a page. It stands in for the faults that a real
// API server does not give on demand; package kubestore tests against a real one.
type collection struct {
	t       *testing.T
	watches chan opened
	// seen gets a line for each callback of the informer.
	seen chan string

	mu       sync.Mutex
	names    []string
	revision string
	// broken makes pages after the first fail.
	broken bool
	// down makes the next watch find no API server.
	down atomic.Bool
}

type opened struct {
	*watch.RaceFreeFakeWatcher
	from string
}

func object(name, revision string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: revision}}
}

func (c *collection) hold(revision string, broken bool, names ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.revision, c.broken, c.names = revision, broken, names
}

func (c *collection) checkSelectors(options metav1.ListOptions) {
	if options.LabelSelector != "app=shop" || options.FieldSelector != "type=job" {
		c.t.Errorf("a call lacks the selectors: %+v", options)
	}
}

func (c *collection) List(_ context.Context, options metav1.ListOptions) (*corev1.SecretList, error) {
	c.checkSelectors(options)
	if options.ResourceVersion != "" || options.Limit == 0 {
		c.t.Errorf("a list may be stale, or is not paged: %+v", options)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	at, _ := strconv.Atoi(options.Continue)
	if c.broken && at > 0 {
		return nil, syscall.ECONNREFUSED
	}
	page := &corev1.SecretList{ListMeta: metav1.ListMeta{ResourceVersion: c.revision}}
	if at < len(c.names) {
		page.Items = []corev1.Secret{*object(c.names[at], "1")}
	}
	if at+1 < len(c.names) {
		page.Continue = strconv.Itoa(at + 1)
	}
	return page, nil
}

func (c *collection) Watch(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
	c.checkSelectors(options)
	if c.down.Swap(false) {
		return nil, syscall.ECONNREFUSED
	}
	watcher := opened{watch.NewRaceFreeFake(), options.ResourceVersion}
	c.watches <- watcher
	return watcher, nil
}

func (c *collection) want(lines ...string) {
	c.t.Helper()
	synctest.Wait()
	var got []string
	for len(c.seen) > 0 {
		got = append(got, <-c.seen)
	}
	if !slices.Equal(got, lines) {
		c.t.Fatalf("got %q, want %q", got, lines)
	}
}

func (c *collection) watchedFrom(revision string) opened {
	c.t.Helper()
	watcher := <-c.watches
	if watcher.from != revision {
		c.t.Fatalf("the watch starts at %q, want %q", watcher.from, revision)
	}
	return watcher
}

func informed(t *testing.T, names ...string) *collection {
	c := &collection{t: t, watches: make(chan opened, 10), seen: make(chan string, 10), names: names, revision: "10"}
	go Informer[*corev1.SecretList, *corev1.Secret, string]{
		Name: "test", Client: c, Labels: "app=shop", Fields: "type=job",
		Trim: func(secret *corev1.Secret, listed bool) (string, bool) {
			return fmt.Sprint(secret.Name, ":", listed), secret.Name != "skipped"
		},
		Replace: func(items []string, revision uint64) { c.seen <- fmt.Sprint("replace ", items, " at ", revision) },
		Put:     func(item string) { c.seen <- "put " + item },
		Drop:    func(item string) { c.seen <- "drop " + item },
	}.Run(t.Context())
	return c
}

func TestInformerHandsOverAWholeListAndThenEachChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := informed(t, "a", "skipped", "b")
		c.want("replace [a:true b:true] at 10")

		watcher := c.watchedFrom("10")
		watcher.Add(object("c", "11"))
		watcher.Add(object("skipped", "12"))
		watcher.Modify(object("a", "13"))
		watcher.Delete(object("b", "14"))
		c.want("put c:false", "put a:false", "drop b:false")

		watcher.Stop()
		c.watchedFrom("14")
		c.want()
	})
}

func TestInformerListsAgainSoonAfterAnOutageAndNeverShowsHalfAList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := informed(t)
		c.want("replace [] at 10")

		c.hold("20", true, "a", "b")
		c.watchedFrom("10").Error(&apierrors.NewResourceExpired("too old").ErrStatus)
		time.Sleep(time.Minute)
		c.want()

		c.hold("30", false, "b", "c")
		time.Sleep(4 * time.Second)
		c.want("replace [b:true c:true] at 30")
		c.watchedFrom("30")
	})
}

func TestInformerListsAgainAfterTheAPIServerWasDownInCaseItWasRestored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := informed(t, "a")
		watcher := c.watchedFrom("10")
		watcher.Add(object("b", "11"))
		c.want("replace [a:true] at 10", "put b:false")

		c.hold("5", false)
		c.down.Store(true)
		watcher.Stop()
		c.watchedFrom("5")
		c.want("replace [] at 5")
	})
}
