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
	// kind is that of the workload, and idledBy names the autoscaler that has taken it to 0, while it is there.
	kind, idledBy string
	// assessPods finds the workload, and judges its pods.
	assessPods func(*State) Result
}

func newTrial(rollout Rollout) *trial { return newTrialOf(rollout, kinds.RolloutState) }

// newTrialOf returns the trial of a Deployment. stateOf says which of its pods count, and how many there must be.
func newTrialOf(rollout Rollout, stateOf func(*snapshot.Deployment, snapshot.Snapshot) kinds.State) *trial {
	t := &trial{rolloutPods: newRolloutPods(rollout), exits: newExitLog(rollout.Exits), kind: "Deployment"}
	t.assessPods = func(s *State) Result {
		d, cause := t.rollout.find(s)
		if cause != nil {
			return interruptedBy(cause)
		}
		if r := t.checkCount(s, &d.Meta, d.Replicas); r != nil {
			return *r
		}
		return t.assess(s, d, stateOf(d, s.Objects))
	}
	return t
}

// checkCount returns nil unless the workload has been scaled to 0, and no autoscaler is known to have done that.
func (t *trial) checkCount(s *State, workload *snapshot.Meta, replicas int32) *Result {
	autoscaler, known := s.Autoscalers[workload.UID]
	switch t.idledBy = ""; {
	case replicas > 0 || t.rollout.Replicas == 0:
	case !known:
		return &Result{Uncounted: true, WantsAutoscalerOf: workload}
	case autoscaler == "":
		return new(interruptedBy(scaledToZero(t.kind, workload.Name)))
	default:
		t.idledBy = autoscaler
	}
	return nil
}

// look says how the rollout stands now. The result is Met if it is complete, for however short a time.
func (t *trial) look(s *State) Result {
	r := t.assessPods(s)
	if r.Uncounted {
		return r
	}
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
		t.warnOfNoPods(r, t.kind+" "+t.rollout.Name+", which has autoscaler "+t.idledBy+",")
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
