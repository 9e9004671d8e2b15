package status

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/observe"
)

// shareEvidenceFor is how old the events and the log tail in an answer may be.
const shareEvidenceFor = 5 * time.Second

// noEvidence is the Evidence of an answer from the cache alone.
type noEvidence struct{}

func (noEvidence) Events(context.Context, *snapshot.Meta) []judge.Event      { return nil }
func (noEvidence) ClaimEvents(context.Context, string, string) []judge.Event { return nil }
func (noEvidence) LogTail(context.Context, string, string, string, judge.LogSource) string {
	return ""
}

// liveEvidence reads the cluster, and shares each read among those who ask within a few seconds.
type liveEvidence struct {
	reader *Reader
	events sharedReads[types.UID, []judge.Event]
	claims sharedReads[types.NamespacedName, []judge.Event]
	tails  sharedReads[containerRun, string]
}

type containerRun struct {
	namespace, pod, container string
	run                       judge.LogSource
}

func newLiveEvidence(reader *Reader) *liveEvidence {
	e := &liveEvidence{reader: reader}
	e.events.keepFor, e.claims.keepFor, e.tails.keepFor = shareEvidenceFor, shareEvidenceFor, shareEvidenceFor
	return e
}

func (e *liveEvidence) Events(ctx context.Context, of *snapshot.Meta) []judge.Event {
	return e.events.get(ctx, of.UID, func(ctx context.Context) []judge.Event {
		events, _ := e.reader.cache.LiveEvents(ctx, of.Namespace, of.Name, of.UID)
		return events
	})
}

func (e *liveEvidence) ClaimEvents(ctx context.Context, namespace, claim string) []judge.Event {
	return e.claims.get(ctx, types.NamespacedName{Namespace: namespace, Name: claim}, func(ctx context.Context) []judge.Event {
		events, _ := e.reader.cache.LiveClaimEvents(ctx, namespace, claim)
		return events
	})
}

func (e *liveEvidence) LogTail(ctx context.Context, namespace, pod, container string, run judge.LogSource) string {
	return e.tails.get(ctx, containerRun{namespace, pod, container, run}, func(ctx context.Context) string {
		tail, _ := observe.LogTail(ctx, e.reader.client, namespace, pod, container, run)
		return tail
	})
}
