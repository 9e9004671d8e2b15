package assess

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/phrase"
)

// replacementTime is how long a pod that had failed before a wait began gets to be replaced.
const replacementTime = 10 * time.Second

// EnoughReady is the goal that at least desired pods are ready, whoever makes them.
// It fails early only when too few of the pods can still become ready.
func EnoughReady(desired int, limits judge.WaitLimits) Goal {
	g := &enoughReady{desired: desired, refusals: map[types.UID]*refusals{}}
	return startGoal(limits, 0, g.assess)
}

type enoughReady struct {
	desired int
	looked  bool
	// endedBefore holds the pods whose app had ended by the first look.
	endedBefore []types.UID
	evictions   evictions
	// refusals has an entry for each Deployment that has been found short of pods.
	refusals map[types.UID]*refusals
}

func (g *enoughReady) assess(s *State) Result {
	g.noteEndedPods(s)
	r := Result{Progress: Progress{Desired: g.desired}}
	var (
		// viable is the result of only those pods that can still become ready.
		viable      Result
		viableCount int
		newFailure  bool
		probeTime   time.Duration
	)
	for _, pod := range s.Pods {
		if pod.State == diagnose.Terminating {
			r.Progress.Terminating++
			continue
		}
		// A pod that has been lost is replaced by its controller.
		if isReplaced(pod) && pod.Owner != "" && pod.Cause != nil && (pod.Replicated || pod.Cause.Lost) {
			g.evictions.count(s, pod)
			continue
		}
		r.countStarting(pod)
		if !pod.Fatal {
			viableCount++
			viable.countStarting(pod)
		} else if !slices.Contains(g.endedBefore, pod.UID) {
			newFailure = true
		}
		probeTime = max(probeTime, budgetOfPod(pod.Object).Total())
	}

	r.Met = r.Progress.Ready >= g.desired
	if !r.Met {
		r.WantsDeadline.Allowance, r.WantsDeadline.AllowanceFor = probeTime, "the pods' probes need that time"
	}
	if r.Fatal && viableCount >= g.desired {
		r.Cause, r.Fatal, r.waitsForRoom, r.blamed, r.slowest = viable.Cause, false, viable.waitsForRoom, viable.blamed, viable.slowest
	}
	replaceBy := s.Policy.Began.Add(replacementTime)
	if r.Fatal && !newFailure && s.Now.Before(replaceBy) {
		r.Fatal = false
		r.lookAgainAt(replaceBy)
	}
	if !r.Met {
		g.evictions.explain(&r, s)
	}
	if viableCount < g.desired {
		g.explainMissingPods(&r, s)
	}
	r.Stage, r.Pending = r.startingStage(), phrase.Ready(r.Progress.Ready, g.desired)
	if len(s.Pods) == 0 {
		r.Pending += ", because no pod has the labels"
	}
	return r
}

// explainMissingPods adds why the Deployments whose pods would count cannot make them.
func (g *enoughReady) explainMissingPods(r *Result, s *State) {
	byName := func(a, b *snapshot.Deployment) int { return cmp.Compare(a.Name, b.Name) }
	for _, d := range slices.SortedFunc(maps.Values(s.Objects.Deployments), byName) {
		state := kinds.RolloutState(d, s.Objects)
		// A paused Deployment does not even try to make a ReplicaSet.
		if d.Replicas == 0 || d.Deleting || d.Paused && state.Refused == &d.Meta {
			continue
		}
		if g.refusals[d.UID] == nil {
			g.refusals[d.UID] = &refusals{}
		}
		g.refusals[d.UID].explainOthers(r, s, state)
	}
}

func (g *enoughReady) noteEndedPods(s *State) {
	if g.looked {
		return
	}
	g.looked = true
	for uid, pod := range s.Pods {
		// The pod's phase shows only later that an app which is not restarted has ended.
		if pod.Ended || diagnose.FinalExit(pod.Object) != nil {
			g.endedBefore = append(g.endedBefore, uid)
		}
	}
}
