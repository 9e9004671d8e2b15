package assess

import (
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/phrase"
)

// Canary is a few new pods that have to prove themselves beside all the old ones, while their Deployment is on hold.
type Canary struct {
	Watched
	Window
	// Pods is how many there must be. Cramped means that those will do which have found room, as long as one has.
	Pods    int32
	Cramped bool
	// OneRestart fails a pod that had been ready at its second exit, whatever the limits allow.
	OneRestart bool
	// HasMetrics means that the operator's metrics judge them too.
	HasMetrics bool
}

// Watch returns the canary's window as a watch, which has the same deadline and the same words.
func (c Canary) Watch() Watch { return Watch{Window: c.Window, Rollouts: []Watched{c.watched()}} }

func (c Canary) watched() Watched {
	if c.Length == 0 {
		c.Rollout.NewLiveness = 0
	}
	return c.Watched
}

// CanaryProved is the goal that a canary's pods are ready, and have stayed up and ready together for its window.
func CanaryProved(c Canary) Goal {
	g := &canaryTrial{Canary: c, count: c.Rollout.Replicas}
	g.pods = newHeldTrial(c.watched().Rollout, func(d *snapshot.Deployment, objects snapshot.Snapshot) kinds.State {
		placed := kinds.HeldState(d, objects)
		if g.podsWithRoom = placed.Desired; c.Cramped && placed.Desired > 0 {
			return placed
		}
		return kinds.CanaryState(d, objects, c.Pods)
	})
	g.timer = windowTimer{Window: c.Window, trials: []*trial{g.pods}}
	return g.pods.heldGoal(c.Limits).amended(g.judge)
}

// CanaryStillQuiet is SafeToLift for a canary that has passed, and fails as the canary does.
func CanaryStillQuiet(c Canary) Goal {
	pods := newHeldTrial(c.Rollout, kinds.HeldState)
	goal := pods.heldGoal(c.Limits).amended(func(_ *State, r *Result) { c.limitRestarts(pods, r) })
	return pods.quietSinceLastExit(goal, c.Length)
}

// CanaryUntilStopped is that goal while the canary waits for others. It is never met.
func CanaryUntilStopped(c Canary) Goal {
	return CanaryStillQuiet(c).amended(func(_ *State, r *Result) { r.Met = false })
}

type canaryTrial struct {
	Canary
	pods    *trial
	timer   windowTimer
	metrics metricsCheck
	// count is that of the Deployment at the last look, and podsWithRoom is how many new pods had a node.
	count        int32
	podsWithRoom int
}

func (g *canaryTrial) judge(s *State, r *Result) {
	d := s.Objects.Deployments[g.Rollout.UID]
	if d.Replicas == 0 {
		*r = Result{Met: true, NeedsLiveRead: true, Exits: r.Exits}
		g.pods.warnOfNoPods(r, "Deployment "+d.Name)
		return
	}
	// Another count gives each pod another share of the traffic.
	if d.Replicas != g.count {
		g.pods.disturbed, g.count = true, d.Replicas
		r.Notes = append(r.Notes, "someone else has scaled the process type to "+phrase.Pods(d.Replicas)+", so the canary's window starts again")
	}
	g.limitRestarts(g.pods, r)
	r.PodsWithRoom = g.podsWithRoom
	if r.LacksRoom() {
		grace, _ := r.Cause.Fails.Grace(g.Limits.Grace)
		r.setOutlook("the release goes on without that pod if this lasts " + phrase.Seconds(grace))
	}
	g.timer.hold(r, s)
	if !r.Met && g.timer.since.IsZero() {
		g.metrics = metricsCheck{}
	} else if g.HasMetrics && len(g.pods.current) > 0 {
		g.metrics.judge(s, r, g.timer.since, g.pods.current)
	}
	g.pods.warnOfMesh(r)
}

func (c Canary) limitRestarts(pods *trial, r *Result) {
	for _, pod := range pods.current {
		if !c.OneRestart || pod.Cause == nil || !slices.Contains(pods.exits.Crashed, pod.UID) {
			continue
		}
		if pod.Cause.Exits >= 2 {
			r.Met = false
			r.fail(pod.Cause, pod)
		} else if r.Cause == pod.Cause {
			r.setOutlook("the job fails as " + r.Cause.Reason + " if this happens once more")
		}
	}
}

func (r *Result) setOutlook(outlook string) {
	cause := *r.Cause
	cause.Outlook, r.Cause = outlook, &cause
}

// TimeAllowed returns how long the canary may take, if its pods get a budget to become ready.
func (c Canary) TimeAllowed(budget TimeBudget) time.Duration {
	return c.Watch().TimeAllowed(budget.Total())
}
