package kube

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

const (
	defaultPageSize = 250
	pageTimeout     = time.Minute
)

// Collection is the part of a typed client that an Informer needs.
type Collection[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// Informer keeps a cache of Ts in step with a collection of Os, through
// client-go's Reflector. Unlike a SharedIndexInformer it trims a list page by
// page, so memory follows what is kept and not what exists, and it hands over a
// list as a whole, so the cache never shows half of one.
//
// The callbacks are called one at a time, in the order of the changes.
type Informer[L, O runtime.Object, T any] struct {
	Name           string
	Client         Collection[L]
	Labels, Fields string
	// PageSize may be 0 for a default.
	PageSize int64

	// Trim makes an object into what is kept of it, or returns false to skip it.
	// listed tells an object of a list from one of a watch.
	Trim    func(object O, listed bool) (T, bool)
	Replace func(items []T, revision uint64)
	Put     func(T)
	Drop    func(T)
	// ListFailed, if set, is told of each list of Run that fails.
	ListFailed func(error)
}

// Run lists and watches until ctx ends, retrying every error.
func (i Informer[L, O, T]) Run(ctx context.Context) {
	source := listThenWatch{&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			return i.list(ctx)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector, options.FieldSelector = i.Labels, i.Fields
			watcher, err := i.Client.Watch(ctx, options)
			if utilnet.IsConnectionRefused(err) {
				// The Reflector would go on from its last revision without a list. But the API server may have been
				// down for a restore of etcd, and a watch from a revision that is yet to come stays silent.
				err = errors.New(err.Error())
			}
			return watcher, err
		},
	}}
	var example O
	cache.NewReflectorWithOptions(source, example, sink[L, O, T]{i}, cache.ReflectorOptions{
		Name: i.Name,
		// The default backs off to a minute, for which jobs would be blind after an outage.
		Backoff: &wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.5, Cap: 2 * time.Second, Steps: math.MaxInt32},
	}).RunWithContext(ctx)
}

// List reads the collection once, as of now.
func (i Informer[L, O, T]) List(ctx context.Context) ([]T, uint64, error) {
	var items []T
	options := metav1.ListOptions{LabelSelector: i.Labels, FieldSelector: i.Fields, Limit: cmp.Or(i.PageSize, defaultPageSize)}
	for {
		pageCtx, cancel := context.WithTimeout(ctx, pageTimeout)
		page, err := i.Client.List(pageCtx, options)
		cancel()
		if err != nil {
			return nil, 0, err
		}
		// Each item is copied, so that one which is kept does not hold its whole page.
		err = meta.EachListItemWithAlloc(page, func(object runtime.Object) error {
			if item, keep := i.Trim(object.(O), true); keep {
				items = append(items, item)
			}
			return nil
		})
		if err != nil {
			return nil, 0, err
		}
		position, err := meta.ListAccessor(page)
		if err != nil {
			return nil, 0, err
		}
		options.Continue = position.GetContinue()
		if options.Continue == "" {
			return items, Revision(position.GetResourceVersion()), nil
		}
	}
}

// list wraps the trimmed items as a list of one, which is how they pass through the Reflector.
func (i Informer[L, O, T]) list(ctx context.Context) (runtime.Object, error) {
	items, revision, err := i.List(ctx)
	if err != nil {
		if i.ListFailed != nil {
			i.ListFailed(err)
		}
		return nil, err
	}
	return &internalversion.List{
		ListMeta: metav1.ListMeta{ResourceVersion: ResourceVersion(revision)},
		Items:    []runtime.Object{&batch[T]{items: items}},
	}, nil
}

// listThenWatch opts out of streaming lists, which hold every object untrimmed
// until the last has arrived.
type listThenWatch struct{ *cache.ListWatch }

func (listThenWatch) IsWatchListSemanticsUnSupported() bool { return true }

type batch[T any] struct {
	metav1.TypeMeta
	items []T
}

func (b *batch[T]) DeepCopyObject() runtime.Object { return b }

// sink is the Reflector's store.
type sink[L, O runtime.Object, T any] struct{ informer Informer[L, O, T] }

func (s sink[L, O, T]) Add(object any) error    { return s.pass(object, s.informer.Put) }
func (s sink[L, O, T]) Update(object any) error { return s.pass(object, s.informer.Put) }
func (s sink[L, O, T]) Delete(object any) error { return s.pass(object, s.informer.Drop) }
func (s sink[L, O, T]) Resync() error           { return nil }

func (s sink[L, O, T]) Replace(list []any, resourceVersion string) error {
	s.informer.Replace(list[0].(*batch[T]).items, Revision(resourceVersion))
	return nil
}

func (s sink[L, O, T]) pass(object any, to func(T)) error {
	if item, keep := s.informer.Trim(object.(O), false); keep {
		to(item)
	}
	return nil
}
