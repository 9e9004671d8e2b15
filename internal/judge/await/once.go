package await

import (
	"context"
	"time"

	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

// Once says how a goal for one look stands now, and does not wait. The look's Failure is nil unless there is a problem.
//
// If all is well it reads nothing live, but for the events of a pod that has completed. Otherwise it reads the events of one pod, and that pod's log if it
// has a problem. A read that fails only leaves the answer with less to say.
func Once(ctx context.Context, goal assess.Goal, reader Reader) *Look {
	tracker, look := assess.NewTracker(diagnose.OneLookPolicy()), &Look{}
	result := &look.Result
	*result = tracker.Assess(goal, reader.Snapshot(), time.Now())
	if result.Met && result.Suspect() == nil {
		return look
	}
	if of := result.WantsEventsOf; of != nil {
		events, _ := reader.Events(ctx, of)
		tracker.SetEvents(of.UID, assess.LiveEvents{Events: events, ReadAt: time.Now()})
	}
	if suspect := result.Suspect(); suspect != nil {
		look.confirmed.pod = suspect.UID
		look.confirmed.events, _ = reader.Events(ctx, &suspect.Meta)
	}
	assessWithOutput(ctx, tracker, goal, reader, result)
	if result.Fatal {
		_ = look.fail()
		look.AddEvidence(ctx, reader)
	}
	return look
}
