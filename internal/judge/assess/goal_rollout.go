package assess

import (
	"time"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/phrase"
)

// RolledOut is the goal that a Deployment has its count of the rollout's own pods, all ready, and that no older
// pod is still in service. Once a pod that had been ready has exited, that must hold for a quiet window.
func RolledOut(rollout Rollout, limits judge.WaitLimits) Goal { return newRolledOut(rollout, limits) }

type rolledOut struct {
	rules
	pods  *trial
	timer timer
}

func newRolledOut(rollout Rollout, limits judge.WaitLimits) *rolledOut {
	rollout.NewLiveness = 0 // The watch that follows sees to that.
	pods := newTrial(rollout)
	policy := diagnose.Policy{WaitLimits: limits, MinReady: rollout.minReady(), Watching: true}
	return &rolledOut{rules: rules{policy: policy}, pods: pods, timer: timer{trials: []*trial{pods}}}
}

func (g *rolledOut) Assess(s *State) Result {
	r := g.pods.look(s)
	if r.Uncounted {
		return r
	}
	if g.timer.hold(&r, s); r.Met {
		g.pods.warnIfIdle(&r)
	}
	g.pods.warnOfMesh(&r)
	return r
}

// RolledBack is the goal that the spec which was written back after a failure has its pods ready.
func RolledBack(rollout Rollout, limits judge.WaitLimits) Goal {
	return &rolledBack{startRules(limits, rollout.minReady()), newRolloutPods(rollout)}
}

type rolledBack struct {
	rules
	pods rolloutPods
}

func (g *rolledBack) Assess(s *State) Result {
	d, cause := g.pods.rollout.find(s)
	if cause != nil {
		return interruptedBy(cause)
	}
	r := g.pods.assess(s, d, g.pods.rollout.hasTemplate)
	// The old pods may be all there is just now, while the controller is still about
	// to act on the failed template. So wait until it has seen the restored one.
	r.Met = r.Met && d.Observed
	return r
}

// SafeToLower is the goal that a rollout's count may be lowered to replicas, which stops
// old pods. That is so once one new pod is ready. It is also met, with the Cause, if
// there is no room for a new pod until old ones go.
func SafeToLower(rollout Rollout, replicas int32, limits judge.WaitLimits) Goal {
	return safeToLower{newRolledOut(rollout, limits), int(replicas)}
}

type safeToLower struct {
	*rolledOut
	replicas int
}

func (g safeToLower) Assess(s *State) Result {
	r := g.rolledOut.Assess(s)
	if r.Uncounted {
		return r
	}
	r.Progress.Desired, r.Progress.Ready = g.replicas, min(r.Progress.Ready, g.replicas)
	r.Pending = phrase.Ready(r.Progress.Ready, g.replicas)
	switch {
	case r.Progress.Ready > 0 && !r.Fatal:
		r.Met, r.Cause = true, nil
	case r.Cause != nil && r.Cause.NoRoom && r.Cause.Fails.NeedsRoom() && !r.waitsForRoom:
		// The cache may show the refusal of a second pod before it shows the first.
		r.Met, r.NeedsLiveRead = true, true
	}
	return r
}

// rolloutPods counts a Deployment's pods, since its own status lags.
type rolloutPods struct {
	rollout   Rollout
	refusals  refusals
	evictions evictions
	rounds    extraRounds
	// current are the rollout's own pods that were in service at the last look.
	current []*Pod
	// refusalsFrom is when a ReplicaSet's failure can no longer be one left from an earlier job.
	refusalsFrom time.Time
	// written is the template that the job wrote, and restartedAfter how long into the wait someone else replaced it by a restart.
	written        string
	restartedAfter time.Duration
}

func newRolloutPods(rollout Rollout) rolloutPods {
	return rolloutPods{rollout: rollout, written: rollout.Template}
}

// assess judges the pods of the ReplicaSets that isCurrent picks. All others' pods should go.
func (p *rolloutPods) assess(s *State, d *snapshot.Deployment, isCurrent func(*snapshot.ReplicaSet) bool) (r Result) {
	r.Progress.Desired = int(d.Replicas)
	currentSet, olderSets := replicaSetsOf(s, d, isCurrent)

	var older int
	p.current = nil
	var refusedByNode *Pod
	for _, pod := range s.Pods {
		switch rs, owner := ownerOf(s.Objects, pod.Pod); {
		case owner != d.UID:
		case pod.State == diagnose.Terminating:
			r.Progress.Terminating++
		case isReplaced(pod) && rs == currentSet:
			if p.evictions.count(s, pod); pod.Cause != nil && pod.Cause.Reason == judge.Rejected {
				refusedByNode = pod
			}
		case isReplaced(pod):
		case rs == currentSet, isCurrent(rs) && rs.Active():
			p.current = append(p.current, pod)
			r.countStarting(pod)
			p.rounds.count(pod)
		default:
			older++
		}
	}

	r.Met = r.Progress.Ready == r.Progress.Desired && len(p.current) == r.Progress.Desired && older+olderSets == 0
	p.evictions.explain(&r, s)
	r.Stage, r.Pending = r.startingStage(), phrase.Ready(r.Progress.Ready, r.Progress.Desired)
	if !r.Met && r.Progress.Ready >= r.Progress.Desired {
		r.Stage, r.Pending, r.slowest = StageTerminating, r.Pending+", but others still in service", nil
	}
	if d.Paused {
		r.Pending += ", because the Deployment is paused"
	}
	if len(p.current) < r.Progress.Desired {
		p.explainMissingPods(&r, s, d, currentSet)
	}
	if refusedByNode != nil && r.Cause == nil && r.Progress.Ready < r.Progress.Desired {
		r.onTimeout = refusedByNode.Cause
	}
	p.rounds.allow(&r, s, p.refusals.roomMadeAt)
	p.allowForRestart(&r, s, d)
	return r
}

// warnOfMesh says if the readiness of the pods at the last look proves nothing.
func (p *rolloutPods) warnOfMesh(r *Result) {
	if len(p.current) > 0 {
		r.Warnings = append(r.Warnings, diagnose.MeshWarnings(p.current[0].Object)...)
	}
}

func (p *rolloutPods) explainMissingPods(r *Result, s *State, d *snapshot.Deployment, rs *snapshot.ReplicaSet) {
	switch {
	case s.Now.Before(p.refusalsFrom):
		r.lookAgainAt(p.refusalsFrom)
	case p.rollout.onlyWatched:
		p.refusals.explainOthers(r, s, d, rs)
	// A ReplicaSet's failure may be left over from before the write, so it counts only once
	// the Deployment's controller has seen that write. A wake-up call does not start that anew.
	case d.Observed || rs == nil || !p.refusals.wokenAt.IsZero():
		p.refusals.explainOwn(r, s, d, rs)
	}
}

// allowForRestart gives back the time that a rollout had taken when someone else restarted it. It does so once.
func (p *rolloutPods) allowForRestart(r *Result, s *State, d *snapshot.Deployment) {
	if d.Generation == p.rollout.Generation {
		p.written = d.Template
	}
	if d.Template != p.written && p.restartedAfter == 0 {
		p.restartedAfter = s.Now.Sub(s.Policy.Began).Truncate(time.Second) + time.Second
	}
	r.WantsDeadline.Allowance, r.WantsDeadline.AllowanceFor = p.restartedAfter, "someone else has restarted the rollout, and the job follows the new pods"
}

// replicaSetsOf returns a Deployment's current ReplicaSet, if it has one yet, and
// how many others are still meant to have pods.
func replicaSetsOf(s *State, d *snapshot.Deployment, isCurrent func(*snapshot.ReplicaSet) bool) (current *snapshot.ReplicaSet, older int) {
	for _, rs := range s.Objects.ReplicaSets {
		switch {
		case rs.Owner != d.UID:
		case isCurrent(rs) && (current == nil || rs.Active()):
			current = rs
		case rs.Active():
			older++
		}
	}
	return current, older
}
