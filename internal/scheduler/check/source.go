package check

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/retry"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

const (
	// outageLimit is how long a wait goes on without the API server.
	outageLimit = 2 * time.Minute
	// The API server is asked every pulseInterval whether it is there, and has pulseTimeout to answer.
	pulseInterval = 2 * time.Second
	pulseTimeout  = 5 * time.Second
)

// source is an await.Source with a watch of its own, on one Deployment.
type source struct {
	*watch.View
	cache     *watch.Cache
	link      *kube.Link
	logs      logReader
	unseen    *unseen
	namespace string
}

// openSource returns once the watch has caught up. Call stop when done, even after an error.
func (c *Cluster) openSource(ctx context.Context, d *appsv1.Deployment) (s *source, stop func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	var watches sync.WaitGroup
	stop = func() { cancel(); watches.Wait() }
	s = &source{cache: watch.NewCacheOf(c.client, d), link: c.link, unseen: &unseen{}, namespace: d.Namespace}
	s.logs, s.View = logReader{c.client, s.unseen}, s.cache.Open(watch.Selector{Namespace: d.Namespace, Workloads: true})
	watches.Go(func() { s.cache.Run(ctx) })
	watches.Go(func() { c.takePulse(ctx) })

	_, eventsErr := c.client.CoreV1().Events(d.Namespace).List(ctx, metav1.ListOptions{Limit: 1})
	if err := receive(ctx, s.cache.Synced()); err != nil {
		return nil, stop, err
	}
	if refused := s.cache.Refused(d.Namespace); len(refused) > 0 {
		return nil, stop, fmt.Errorf("you may not list %s in namespace %s; the role \"view\" has that right", strings.Join(refused, " or "), d.Namespace)
	}
	if apierrors.IsForbidden(eventsErr) {
		s.unseen.noteEvents(eventsErr)
		return s, stop, nil
	}
	listed := make(chan struct{})
	watches.Go(func() { s.cache.FollowEvents(ctx, func() { close(listed) }) })
	return s, stop, receive(ctx, listed)
}

// takePulse lets the link notice an outage in which the watches stay open and silent, until ctx ends.
func (c *Cluster) takePulse(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pulseInterval):
			_ = c.reach(ctx, pulseTimeout) // The link has seen how it went.
		}
	}
}

func receive(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(outageLimit):
		return fmt.Errorf("%w: it has stopped answering", ErrUnreachable)
	}
}

func (s *source) Snapshot() snapshot.Snapshot {
	objects := s.Sync()
	objects.Recovered = s.link.Recovered()
	objects.OutageEnded = objects.Recovered
	return objects
}

// read repeats a live read through an outage.
func (s *source) read(ctx context.Context, read func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, outageLimit)
	defer cancel()
	var backoff retry.Backoff
	for {
		if err := read(ctx); !kube.IsTransient(err) || backoff.Sleep(ctx) != nil {
			return err
		}
	}
}

// readEvents is read for events, which a verdict can do without.
func (s *source) readEvents(ctx context.Context, read func(context.Context) error) error {
	s.unseen.noteEvents(s.read(ctx, read))
	return ctx.Err()
}

func (s *source) Refresh(ctx context.Context) error {
	return readError(ctx, "Deployments, ReplicaSets and pods", s.read(ctx, s.View.Refresh))
}

func (s *source) RefreshKills(ctx context.Context) error {
	return s.readEvents(ctx, s.View.RefreshKills)
}

func (s *source) Events(ctx context.Context, of *snapshot.Meta) (events []diagnose.Event, err error) {
	err = s.readEvents(ctx, func(ctx context.Context) (err error) {
		events, err = s.cache.LiveEvents(ctx, s.namespace, of.Name, of.UID)
		return err
	})
	s.AddEvents(of.UID, events)
	return events, err
}

func (s *source) Autoscaler(ctx context.Context, deployment string) (name string, err error) {
	err = s.read(ctx, func(ctx context.Context) (err error) {
		name, err = s.cache.LiveAutoscaler(ctx, s.namespace, deployment)
		return err
	})
	if apierrors.IsForbidden(err) {
		s.unseen.add("you may not list HorizontalPodAutoscalers, so a scale to 0 counts as a person's")
		return "", nil
	}
	return name, readError(ctx, "HorizontalPodAutoscalers", err)
}

func (s *source) ClaimEvents(ctx context.Context, claim string) []diagnose.Event {
	events, err := s.cache.LiveClaimEvents(ctx, s.namespace, claim)
	s.unseen.noteEvents(err)
	return events
}

func (s *source) LogTail(ctx context.Context, pod, container string, run diagnose.LogSource) string {
	return s.logs.LogTail(ctx, s.namespace, pod, container, run)
}
