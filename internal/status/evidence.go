package status

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/observe"
)

// shareEvidenceFor is how old the events and the log tail in an answer may be.
const shareEvidenceFor = 5 * time.Second

// missingEvidence is the Evidence of an answer from the cache alone. It notes whether any would have been of use.
type missingEvidence struct{ wasAsked bool }

func (e *missingEvidence) Events(context.Context, *snapshot.Meta) []judge.Event {
	e.wasAsked = true
	return nil
}

func (e *missingEvidence) ClaimEvents(ctx context.Context, _, _ string) []judge.Event {
	return e.Events(ctx, nil)
}

func (e *missingEvidence) LogTail(context.Context, string, string, string, judge.LogSource) string {
	e.wasAsked = true
	return ""
}

// liveEvidence reads the cluster, and shares each read among those who ask within a few seconds.
type liveEvidence struct {
	client                kubernetes.Interface
	cache                 *observe.Cache
	events, claims, tails sync.Map
}

type containerRun struct {
	namespace, pod, container string
	run                       judge.LogSource
}

func (e *liveEvidence) Events(ctx context.Context, of *snapshot.Meta) []judge.Event {
	return share(ctx, &e.events, of.UID, shareEvidenceFor, func(ctx context.Context) []judge.Event {
		events, _ := e.cache.LiveEvents(ctx, of.Namespace, of.Name, of.UID)
		return events
	})
}

func (e *liveEvidence) ClaimEvents(ctx context.Context, namespace, claim string) []judge.Event {
	return share(ctx, &e.claims, types.NamespacedName{Namespace: namespace, Name: claim}, shareEvidenceFor, func(ctx context.Context) []judge.Event {
		events, _ := e.cache.LiveClaimEvents(ctx, namespace, claim)
		return events
	})
}

func (e *liveEvidence) LogTail(ctx context.Context, namespace, pod, container string, run judge.LogSource) string {
	return share(ctx, &e.tails, containerRun{namespace, pod, container, run}, shareEvidenceFor, func(ctx context.Context) string {
		tail, _ := observe.LogTail(ctx, e.client, namespace, pod, container, run)
		return tail
	})
}
