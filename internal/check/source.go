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
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/observe"
)

const (
	// outageLimit is how long a wait goes on without the API server.
	outageLimit = 2 * time.Minute
	// The API server is asked every pulseInterval whether it is there, and has pulseTimeout to answer.
	pulseInterval = 2 * time.Second
	pulseTimeout  = 5 * time.Second
)

// openSource returns once the watch has caught up. Call stop when done, even after an error.
func (c *Cluster) openSource(ctx context.Context, d *appsv1.Deployment, unseen *unseen) (s *observe.Source, stop func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	var watches sync.WaitGroup
	stop = func() { cancel(); watches.Wait() }
	selector, err := metav1.LabelSelectorAsSelector(d.Spec.Selector)
	if err != nil {
		return nil, stop, err
	}
	cache := observe.NewCache(c.client, observe.Config{
		Namespaces: []string{d.Namespace}, Labels: selector, Deployments: metav1.ListOptions{FieldSelector: "metadata.name=" + d.Name},
		TrimPod: trimPod, TrimDeployment: snapshot.TrimDeployment,
	})
	s = &observe.Source{
		View: cache.Open(observe.Selector{Namespace: d.Namespace, Workloads: true}), Reads: waitReads{unseen},
		Outages: func() (recovered, ended time.Time) { return c.link.Recovered(), c.link.Recovered() },
	}
	watches.Go(func() { cache.Run(ctx) })
	// By how these calls go, the link notices an outage in which the watches stay open and silent.
	watches.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) { _ = c.reach(ctx, pulseTimeout) }, pulseInterval)
	})

	_, eventsErr := c.client.CoreV1().Events(d.Namespace).List(ctx, metav1.ListOptions{Limit: 1})
	if err := receive(ctx, cache.Synced()); err != nil {
		return nil, stop, err
	}
	if refused := cache.Refused(d.Namespace); len(refused) > 0 {
		return nil, stop, fmt.Errorf("you may not list %s in namespace %s; the role \"view\" has that right", strings.Join(refused, " or "), d.Namespace)
	}
	if apierrors.IsForbidden(eventsErr) {
		unseen.noteEvents(eventsErr)
		return s, stop, nil
	}
	listed := make(chan struct{})
	watches.Go(func() { cache.FollowEvents(ctx, func() { close(listed) }) })
	return s, stop, receive(ctx, listed)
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

// waitReads makes a wait's live reads, and notes the evidence that it has to do without. It implements observe.Reads.
type waitReads struct{ unseen *unseen }

func (waitReads) Repeat(ctx context.Context, read func(context.Context) error) error {
	return readError(ctx, "Deployments, ReplicaSets and pods", kube.RetryFor(ctx, outageLimit, read))
}

func (r waitReads) Miss(ctx context.Context, what observe.Evidence, pod string, err error) error {
	switch {
	case what == observe.Events:
		r.unseen.noteEvents(err)
	case what == observe.Log:
		r.unseen.noteLog(pod, err)
	case apierrors.IsForbidden(err):
		r.unseen.add("you may not list HorizontalPodAutoscalers, so a scale to 0 counts as a person's")
	default:
		return err
	}
	return ctx.Err()
}
