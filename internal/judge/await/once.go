package await

import (
	"context"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// Evidence is where the events and logs come from that explain a problem. It gives nothing for what cannot be had.
type Evidence interface {
	Events(ctx context.Context, of *snapshot.Meta) []judge.Event
	ClaimEvents(ctx context.Context, namespace, claim string) []judge.Event
	LogTail(ctx context.Context, namespace, pod, container string, run judge.LogSource) string
}

// Verdict sums up how a workload stands.
type Verdict struct {
	Health         assess.Health
	Desired, Ready int
	// Problem is nil unless Health is Degraded or Down.
	Problem  *judge.Failure
	Warnings []judge.Warning
}

// Verdict sums up the look.
func (l *Look) Verdict() Verdict {
	verdict := Verdict{Health: l.Health(), Desired: l.Progress.Desired, Ready: l.Progress.Ready, Warnings: l.Warnings}
	if l.Failure != nil {
		verdict.Problem = judge.FailureOf(l.Failure)
	}
	return verdict
}

// Once says how a goal of assess.HealthyNow stands, and does not wait. It may change the snapshot's map of pods.
//
// If all is well it reads nothing live, but for the events of a pod that has completed. Otherwise it reads the
// events of one pod, and that pod's log if it has a problem.
func Once(ctx context.Context, goal assess.Goal, objects snapshot.Snapshot, evidence Evidence) Verdict {
	reader, tracker := &oneLook{evidence, objects}, assess.NewTracker(goal, time.Time{})
	look := &Look{Result: tracker.Assess(reader.Snapshot(), time.Now())}
	if look.Met && look.Suspect() == nil && look.WantsEventsOf == nil {
		return look.Verdict()
	}
	// The reads of a oneLook never fail.
	for look.WantsEventsOf != nil {
		_ = readEvents(ctx, tracker, reader, look.WantsEventsOf)
		look.Result = tracker.Assess(reader.Snapshot(), time.Now())
	}
	_ = look.readSuspectsEvents(ctx, reader)
	assessWithOutput(ctx, tracker, reader, &look.Result)
	if look.Fatal {
		look.Failure = look.AsFailure()
		look.AddEvidence(ctx, reader)
	}
	return look.Verdict()
}

// oneLook is a Reader of objects that change only by gaining their events.
type oneLook struct {
	Evidence
	objects snapshot.Snapshot
}

func (l *oneLook) Snapshot() snapshot.Snapshot {
	objects := l.objects
	l.objects.Changed = nil
	return objects
}

func (l *oneLook) Events(ctx context.Context, of *snapshot.Meta) ([]judge.Event, error) {
	events := l.Evidence.Events(ctx, of)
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
