package check

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/podless"
)

const (
	// passInterval is how often a wait picks its objects anew, judges those with no pods, and reports.
	passInterval = 500 * time.Millisecond
	// restPerObject spaces out the passes that come sooner, or their work would grow with the square of the objects' number.
	restPerObject = 100 * time.Microsecond
)

// WaitOptions are the settings of Wait. The callbacks are optional, and are called one at a time.
type WaitOptions struct {
	// Timeout is the most that all objects get to settle. With 0, each gets what its kind and its spec call for.
	Timeout time.Duration
	// Watch is how long the pods must then stay up and ready.
	Watch time.Duration
	// Say is given each line of progress, with the object that it is about.
	Say func(about Item, line string)
	// Show is given all items as they stand, a few times a second.
	Show func([]Item)
}

// wait is one call of Wait.
type wait struct {
	*selection
	options WaitOptions
	time    podless.Wait
	// followers are those of the workloads. Only run touches the map.
	followers map[key]*follower
	running   sync.WaitGroup
	// watchBegins is closed once all have settled, if there is a watch. news wakes run.
	watchBegins, news chan struct{}
	// said is the last line about each object with no pods.
	said map[key]string

	// mu guards the callbacks, the followers' standings, and the rest.
	mu sync.Mutex
	// allPassedAt is when each workload had first met its goal, even if not at the same time; zero until then.
	allPassedAt time.Time
}

// Wait waits until all objects that a target picks have settled at the same time, or one has failed.
func (c *Cluster) Wait(ctx context.Context, target Target, options WaitOptions) (Report, error) {
	w := &wait{
		options: options, time: podless.Wait{Began: time.Now()}, followers: map[key]*follower{},
		watchBegins: make(chan struct{}), news: make(chan struct{}, 1), said: map[key]string{},
	}
	if options.Timeout > 0 {
		w.time.Deadline = w.time.Began.Add(options.Timeout)
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	objects, stop := c.connection.Follow(ctx, target.AllNamespaces)
	var pulse sync.WaitGroup
	defer func() { giveUp(nil); pulse.Wait(); stop() }()
	pulse.Go(func() { giveUp(w.feelPulse(ctx, objects)) })

	var err error
	if w.selection, err = selectIn(ctx, objects, target); err != nil {
		return Report{}, err
	}
	following, stopFollowers := context.WithCancel(ctx)
	last, err := w.run(following)
	stopFollowers()
	w.running.Wait()
	switch {
	case ctx.Err() != nil:
		return Report{}, context.Cause(ctx)
	case err != nil:
		return Report{}, err
	case last.failed:
		last.items, err = w.itemsAfterFailure(ctx, last)
	}
	return Report{Items: last.items, Unseen: w.unseen.sorted()}, err
}

// run returns the pass in which all have settled, or one has failed.
func (w *wait) run(ctx context.Context) (*pass, error) {
	ticks := time.NewTicker(passInterval)
	defer ticks.Stop()
	for isFirst := true; ; isFirst = false {
		p, err := w.makePass(ctx)
		switch {
		case err != nil:
			return nil, err
		case isFirst && len(p.items) == 0 && (w.selector.Empty() || len(p.subjects) == 0):
			return nil, w.nothingFound(ctx)
		}
		w.show(p.items)
		switch {
		case p.failed || p.settled && (w.options.Watch == 0 || w.isWatching()):
			return p, nil
		case p.settled:
			w.mu.Lock()
			w.allPassedAt = time.Time{}
			w.mu.Unlock()
			close(w.watchBegins)
			continue
		}
		select {
		case <-ticks.C:
		case <-w.news:
			time.Sleep(time.Duration(len(p.subjects)) * restPerObject)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (w *wait) isWatching() bool {
	select {
	case <-w.watchBegins:
		return true
	default:
		return false
	}
}

func (w *wait) nothingFound(ctx context.Context) error {
	if err := w.checkNamespace(ctx); err != nil {
		return err
	}
	if !slices.ContainsFunc(w.wants, func(each want) bool { return w.canJudge(ctx, each.kind, each.namespace) }) {
		return fmt.Errorf("%w: %s", ErrNothingFound, strings.Join(w.unseen.sorted(), "; "))
	}
	where := "namespace " + w.wants[0].namespace
	if w.wants[0].namespace == "" {
		where = "the cluster"
	}
	if !w.selector.Empty() {
		return fmt.Errorf("%w: nothing in %s has the labels %s", ErrNothingFound, where, w.selector)
	}
	return fmt.Errorf("%w: %s has no such workload", ErrNothingFound, where)
}

func (w *wait) say(about subject, line string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.options.Say != nil {
		w.options.Say(about.item(await.Verdict{}), line)
	}
}

func (w *wait) show(items []Item) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.options.Show != nil {
		w.options.Show(items)
	}
}
