package status

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/observe"
)

// shareEvidenceFor is how old the events and the log tail in an answer may be.
const shareEvidenceFor = 5 * time.Second

// Evidence is where the events and logs come from that explain a problem. It gives nothing for what cannot be had.
type Evidence interface {
	Events(ctx context.Context, of *snapshot.Meta) []judge.Event
	ClaimEvents(ctx context.Context, namespace, claim string) []judge.Event
	LogTail(ctx context.Context, namespace, pod, container string, run judge.LogSource) string
}

// Standing is how a goal for one look stands.
type Standing struct {
	Health         assess.Health
	Desired, Ready int
	// Problem is nil unless Health is unwell.
	Problem *judge.Failure
}

// Judge takes one look at a namespace's objects. It may change the snapshot's map of pods.
func Judge(ctx context.Context, goal assess.Goal, namespace string, objects snapshot.Snapshot, evidence Evidence) Standing {
	return StandingOf(await.Once(ctx, goal, &oneLook{namespace, objects, evidence}))
}

// StandingOf sums up a look.
func StandingOf(look *await.Look) Standing {
	standing := Standing{Health: look.Health(), Desired: look.Progress.Desired, Ready: look.Progress.Ready}
	if look.Failure != nil {
		standing.Problem = judge.FailureOf(look.Failure)
	}
	return standing
}

// oneLook is an await.Reader of objects that change only by gaining their events.
type oneLook struct {
	namespace string
	objects   snapshot.Snapshot
	evidence  Evidence
}

func (l *oneLook) Snapshot() snapshot.Snapshot {
	objects := l.objects
	l.objects.Changed = nil
	return objects
}

func (l *oneLook) Events(ctx context.Context, of *snapshot.Meta) ([]judge.Event, error) {
	events := l.evidence.Events(ctx, of)
	if pod := l.objects.Pods[of.UID]; pod != nil && len(events) > 0 {
		l.objects.Pods[of.UID], l.objects.Changed = pod.WithEvents(events), append(l.objects.Changed, of.UID)
	}
	// What an autoscaler does for one pod, it does for that pod's siblings too.
	for _, event := range events {
		if event.AddsNodes() {
			l.objects.NodesAddedAt = event.Time
		}
	}
	return events, nil
}

func (l *oneLook) ClaimEvents(ctx context.Context, claim string) []judge.Event {
	return l.evidence.ClaimEvents(ctx, l.namespace, claim)
}

func (l *oneLook) LogTail(ctx context.Context, pod, container string, run judge.LogSource) string {
	return l.evidence.LogTail(ctx, l.namespace, pod, container, run)
}

// noEvidence is the Evidence of an answer from the cache alone.
type noEvidence struct{}

func (noEvidence) Events(context.Context, *snapshot.Meta) []judge.Event      { return nil }
func (noEvidence) ClaimEvents(context.Context, string, string) []judge.Event { return nil }
func (noEvidence) LogTail(context.Context, string, string, string, judge.LogSource) string {
	return ""
}

// liveEvidence reads the cluster, and shares each read among those who ask within a few seconds.
type liveEvidence struct {
	inspector *Inspector
	events    sharedReads[types.UID, []judge.Event]
	claims    sharedReads[types.NamespacedName, []judge.Event]
	tails     sharedReads[containerRun, string]
}

type containerRun struct {
	namespace, pod, container string
	run                       judge.LogSource
}

func newLiveEvidence(inspector *Inspector) *liveEvidence {
	e := &liveEvidence{inspector: inspector}
	e.events.keepFor, e.claims.keepFor, e.tails.keepFor = shareEvidenceFor, shareEvidenceFor, shareEvidenceFor
	return e
}

func (e *liveEvidence) Events(ctx context.Context, of *snapshot.Meta) []judge.Event {
	return e.events.get(ctx, of.UID, func(ctx context.Context) []judge.Event {
		events, _ := e.inspector.cache.LiveEvents(ctx, of.Namespace, of.Name, of.UID)
		return events
	})
}

func (e *liveEvidence) ClaimEvents(ctx context.Context, namespace, claim string) []judge.Event {
	return e.claims.get(ctx, types.NamespacedName{Namespace: namespace, Name: claim}, func(ctx context.Context) []judge.Event {
		events, _ := e.inspector.cache.LiveClaimEvents(ctx, namespace, claim)
		return events
	})
}

func (e *liveEvidence) LogTail(ctx context.Context, namespace, pod, container string, run judge.LogSource) string {
	return e.tails.get(ctx, containerRun{namespace, pod, container, run}, func(ctx context.Context) string {
		tail, _ := observe.LogTail(ctx, e.inspector.client, namespace, pod, container, run)
		return tail
	})
}
