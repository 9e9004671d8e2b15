package replay

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// Observe plays a timeline to a client that only reads, and calls observer once the cluster is as it was at the moment from.
// No job runs: each write that podsvc made in the recording happens by itself. After the last step the cluster stays as it is.
func Observe(t *testing.T, timeline *Timeline, from time.Duration, observer func(context.Context, *rest.Config)) {
	t.Helper()
	ObserveLate(t, timeline, nil, from, observer)
}

// ObserveLate does the same with watches that are late, by resource.
func ObserveLate(t *testing.T, timeline *Timeline, delays map[string]time.Duration, from time.Duration, observer func(context.Context, *rest.Config)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(timeline.Start))
		ctx, stop := context.WithTimeout(t.Context(), from+playLimit)
		cluster := &server{timeline: timeline, variation: Variation{Delays: delays}, objects: map[objectKey]*object{}, revision: 1}
		var outages faults
		var player sync.WaitGroup
		player.Go(func() { cluster.playUnattended(ctx, &outages) })
		defer cluster.streams.Wait()
		defer player.Wait()
		defer stop()

		// Steps come just after a whole millisecond, so this keeps the observer's timers from racing with them.
		time.Sleep(from + time.Millisecond/2)
		observer(ctx, &rest.Config{Host: "http://replay.invalid", Transport: faultyTransport{cluster, &outages}})
	})
}

// playUnattended plays the changes and outages at their recorded moments, and waits for no write.
func (s *server) playUnattended(ctx context.Context, outages *faults) {
	for i, step := range s.timeline.Steps {
		// The nanoseconds give each step a moment of its own, so the observer has dealt with one before the next comes.
		due := s.timeline.Start.Add(time.Duration(step.At)*time.Millisecond + time.Duration(i)*time.Nanosecond)
		sleep(ctx, time.Until(due))
		switch {
		case ctx.Err() != nil:
			return
		case step.Outage != nil:
			outages.setOutage(*step.Outage)
		case step.Change != nil:
			s.play(ctx, Step{Change: step.Change})
		}
	}
}

// Before returns the part of a timeline that comes before a moment.
func (t *Timeline) Before(moment time.Duration) *Timeline {
	part := *t
	part.Steps = slices.DeleteFunc(slices.Clone(t.Steps), func(step Step) bool { return step.At >= moment.Milliseconds() })
	return &part
}

// Unchanging returns the timeline of a cluster that holds the objects from start on, and in which nothing happens.
func Unchanging(start time.Time, objects ...runtime.Object) (*Timeline, error) {
	timeline := &Timeline{Start: start}
	for _, typed := range objects {
		kinds, _, err := scheme.Scheme.ObjectKinds(typed)
		if err != nil {
			return nil, err
		}
		typed = typed.DeepCopyObject()
		typed.GetObjectKind().SetGroupVersionKind(kinds[0])
		data, err := json.Marshal(typed)
		if err != nil {
			return nil, err
		}
		parsed, err := parseObject(data)
		if err != nil {
			return nil, err
		}
		resource, _ := meta.UnsafeGuessKindToResource(kinds[0])
		timeline.Steps = append(timeline.Steps, Step{Change: &Change{Resource: resource.Resource, Name: parsed.Name, object: parsed}})
	}
	return timeline, nil
}
