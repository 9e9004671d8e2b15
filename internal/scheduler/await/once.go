package await

import (
	"context"
	"time"

	"github.com/podsvc/podsvc/internal/scheduler/assess"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
)

// Once says how a goal for one look stands now, and does not wait. The failure is nil unless there is a problem.
//
// If all is well it reads nothing live, but for the events of a pod that has completed. Otherwise it reads the events of one pod, and that pod's log if it
// has a problem. A read that fails only leaves the answer with less to say.
func Once(ctx context.Context, goal assess.Goal, reader Reader) (*assess.Result, *Failure) {
	tracker, result := assess.NewTracker(diagnose.OneLookPolicy()), &assess.Result{}
	*result = tracker.Assess(goal, reader.Snapshot(), time.Now())
	if result.Met && result.Suspect() == nil {
		return result, nil
	}
	if of := result.WantsEventsOf; of != nil {
		events, _ := reader.Events(ctx, of)
		tracker.SetEvents(of.UID, assess.LiveEvents{Events: events, ReadAt: time.Now()})
	}
	var read podEvents
	if suspect := result.Suspect(); suspect != nil {
		read.pod = suspect.UID
		read.events, _ = reader.Events(ctx, &suspect.Meta)
	}
	if assessWithOutput(ctx, tracker, goal, reader, result); !result.Fatal {
		return result, nil
	}
	failure := newFailure(result, read)
	failure.AddEvidence(ctx, reader)
	return result, failure
}
