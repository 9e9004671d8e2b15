package assess

import (
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/phrase"
)

// rolloutPods follows the pods of a rollout from look to look.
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

// assess judges the pods of the rollout's Deployment, which is in this state.
func (p *rolloutPods) assess(s *State, d *snapshot.Deployment, state kinds.State) Result {
	pods := podsOf(s, state)
	r := p.count(s, pods)
	if d.Paused {
		r.Pending += ", because the Deployment is paused"
	}
	oldPodsGoFirst := d.Recreates && len(pods.current) == 0 && pods.lacksPods() && r.awaitOldPods(s, pods.olderLeft())
	if pods.lacksPods() && !oldPodsGoFirst {
		p.explainMissingPods(&r, s, d, state)
	}
	p.prepareForTimeout(&r, s, pods)
	p.allowForRestart(&r, s, d.Generation, d.Template)
	return r
}

// count begins the result for a workload's pods, with all that they tell themselves.
func (p *rolloutPods) count(s *State, pods *workloadPods) Result {
	r := Result{Progress: Progress{Desired: pods.Desired, Terminating: len(pods.terminating)}}
	p.current = pods.current
	for _, pod := range pods.current {
		r.countStarting(pod)
		p.rounds.count(pod)
	}
	for _, pod := range pods.ended {
		p.evictions.count(s, pod)
	}

	r.Met = pods.isComplete(r.Progress.Ready)
	p.evictions.explain(&r, s)
	r.Stage, r.Pending = r.startingStage(), phrase.Ready(r.Progress.Ready, r.Progress.Desired)
	if !r.Met && r.Progress.Ready >= r.Progress.Desired {
		r.Stage, r.Pending, r.slowest = StageTerminating, r.Pending+", but others still in service", nil
	}
	return r
}

// prepareForTimeout blames a time-out on a node that has refused a pod, and asks for the time that a lack of room costs.
func (p *rolloutPods) prepareForTimeout(r *Result, s *State, pods *workloadPods) {
	refused := slices.IndexFunc(pods.ended, wasRefusedByNode)
	if refused >= 0 && r.Cause == nil && r.Progress.Ready < r.Progress.Desired {
		r.onTimeout = pods.ended[refused].Cause
	}
	p.rounds.allow(r, s, p.refusals.roomMadeAt)
}

// awaitOldPods reports whether there are pods that have to go before a new one starts, and says in r what holds that up.
func (r *Result) awaitOldPods(s *State, old []*Pod) bool {
	var stopping Result
	for _, pod := range old {
		stopping.countRemaining(s, pod, FailOnStuck)
	}
	if stopping.slowest == nil {
		return false
	}
	if stopping.Fatal {
		cause := *stopping.Cause
		cause.Hint = "With the strategy recreate, no new pod starts until the old ones are gone. Check the pod's finalizers, and its node."
		cause.ManifestHint = ""
		r.fail(&cause, stopping.blamed)
	}
	r.Stage, r.slowest = StageTerminating, stopping.slowest
	r.lookAgainAfter(s.Now, s.RecoveringUntil())
	return true
}

// warnOfMesh says if the readiness of the pods at the last look proves nothing.
func (p *rolloutPods) warnOfMesh(r *Result) {
	if len(p.current) > 0 {
		r.Warnings = append(r.Warnings, diagnose.MeshWarnings(p.current[0].Object)...)
	}
}

func (p *rolloutPods) explainMissingPods(r *Result, s *State, d *snapshot.Deployment, state kinds.State) {
	switch {
	case s.Now.Before(p.refusalsFrom):
		r.lookAgainAt(p.refusalsFrom)
	// A ReplicaSet's failure may be left over from before the write, so it counts only once
	// the Deployment's controller has seen that write. A wake-up call does not start that anew.
	case d.Observed || state.Refused == &d.Meta || !p.refusals.wokenAt.IsZero():
		p.refusals.explainOwn(r, s, state)
	}
}

// allowForRestart gives back the time that a rollout had taken when someone else restarted it. It does so once.
func (p *rolloutPods) allowForRestart(r *Result, s *State, generation int64, template string) {
	if generation == p.rollout.Generation {
		p.written = template
	}
	if template != p.written && p.restartedAfter == 0 {
		p.restartedAfter = s.Now.Sub(s.Policy.Began).Truncate(time.Second) + time.Second
	}
	r.WantsDeadline.Allowance, r.WantsDeadline.AllowanceFor = p.restartedAfter, "someone else has restarted the rollout, and the job follows the new pods"
}
