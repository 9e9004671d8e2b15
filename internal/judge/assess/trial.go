package assess

import (
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/phrase"
)

// trial is a rollout that has to prove its template: its pods must become ready, and must not crash.
type trial struct {
	rolloutPods
	// appType is its name in a watch.
	appType string
	exits   exitLog
	// disturbed means that a pod exited or lost its readiness since its windowTimer last looked.
	disturbed bool
	// idledBy names the autoscaler that has taken the Deployment to 0, while it is there.
	idledBy string
	// stateOf says which of the Deployment's pods count, and how many there must be.
	stateOf func(*snapshot.Deployment, snapshot.Snapshot) kinds.State
}

func newTrial(rollout Rollout) *trial {
	return &trial{rolloutPods: newRolloutPods(rollout), exits: newExitLog(rollout.Exits), stateOf: kinds.RolloutState}
}

// look says how the rollout stands now. The result is Met if it is complete, for however short a time.
func (t *trial) look(s *State) Result {
	d, cause := t.rollout.find(s)
	if cause != nil {
		return interruptedBy(cause)
	}
	t.idledBy = ""
	if d.Replicas == 0 && t.rollout.Replicas > 0 {
		autoscaler, known := s.Autoscalers[d.UID]
		if !known {
			return Result{Uncounted: true, WantsAutoscalerOf: &d.Meta}
		}
		if autoscaler == "" {
			return interruptedBy(t.rollout.scaledToZero())
		}
		t.idledBy = autoscaler
	}

	r := t.assess(s, d, t.stateOf(d, s.Objects))
	t.disturbed = t.exits.note(&r, s, t.current) || t.disturbed
	for _, pod := range t.current {
		// A pod that is ready again has a cause too, if it has just restarted.
		if pod.Fatal || t.exits.NeedQuiet {
			r.blame(pod.Problem, pod)
		}
	}
	t.exits.failIfMostCrashed(&r, t.current)
	r.Met, r.NeedsLiveRead = r.Met && !r.Fatal, r.NeedsLiveRead || t.idledBy != ""
	return r
}

// warnIfIdle is for a result that is met, perhaps only because an autoscaler has left no pod to judge.
func (t *trial) warnIfIdle(r *Result) {
	if t.idledBy != "" {
		t.warnOfNoPods(r, "Deployment "+t.rollout.Name+", which has autoscaler "+t.idledBy+",")
	}
}

func (t *trial) warnOfNoPods(r *Result, deployment string) {
	doubt := "they may not work"
	if len(t.exits.Seen) > 0 {
		doubt = phrase.Pods(len(t.exits.Seen)) + " had exited by then"
	}
	r.Warnings = append(r.Warnings, judge.Warning{
		Reason: judge.NoPodsStarted, Message: deployment + " was scaled to 0 before its pods had proved themselves: " + doubt,
	})
}
