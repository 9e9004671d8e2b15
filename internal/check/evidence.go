package check

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podsvc/podsvc/internal/inventory"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/podless"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/observe"
)

// evidence is an await.Evidence whose events are the inventory's.
type evidence struct{ selection *selection }

func (e evidence) Events(_ context.Context, of *snapshot.Meta) []judge.Event {
	return e.selection.EventsOf(of.UID)
}

func (e evidence) ClaimEvents(_ context.Context, namespace, claim string) []judge.Event {
	return e.selection.EventsOfClaim(namespace, claim)
}

func (e evidence) LogTail(ctx context.Context, namespace, pod, container string, run judge.LogSource) string {
	tail, err := observe.LogTail(ctx, e.selection.Client, namespace, pod, container, run)
	e.selection.unseen.noteLog(pod, err)
	return tail
}

// source is the await.Source of one workload. All its live reads are the inventory's, which other workloads share.
type source struct {
	*inventory.Source
	evidence
	of key
}

func (s source) Refresh(ctx context.Context) error {
	kinds := slices.Compact([]*inventory.Kind{s.of.kind, s.selection.Pods})
	if s.of.kind.Makes != nil {
		kinds = slices.Insert(kinds, 1, s.of.kind.Makes)
	}
	return readError(ctx, "pods and their owners", s.selection.Refresh(ctx, s.of.namespace, kinds...))
}

func (s source) RefreshKills(ctx context.Context) error {
	if err := s.selection.Refresh(ctx, s.of.namespace, s.selection.Events); ctx.Err() == nil {
		s.selection.unseen.noteEvents(err)
	}
	return context.Cause(ctx)
}

// Events reads a pod's live, as they are asked for only ahead of a verdict. Those of a controller are asked for all along.
func (s source) Events(ctx context.Context, of *snapshot.Meta) ([]judge.Event, error) {
	var err error
	if pod := s.selection.Get(s.selection.Pods, of.Namespace, of.Name); pod != nil && pod.Metadata().UID == of.UID {
		err = s.RefreshKills(ctx)
	}
	return s.evidence.Events(ctx, of), err
}

func (s source) Autoscaler(ctx context.Context, name string) (string, error) {
	kind, _ := s.selection.Kind(schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}) // It has rules, so it is known.
	if seen, err := s.selection.tryToLoad(ctx, kind, s.of.namespace); !seen {
		return "", err
	}
	for _, object := range s.selection.List(kind, s.of.namespace) {
		if scaler := object.Object.(*podless.Autoscaler); scaler.TargetKind.Kind == s.of.kind.Name && scaler.Target == name {
			return scaler.Name, nil
		}
	}
	return "", nil
}
